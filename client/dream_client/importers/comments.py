"""`%% comments %%` and `<!-- comments -->`, which a note's owner does not see when reading it."""

import re

_OPENING = re.compile(r"^ {0,3}(?P<fence>```|~~~)|(?P<comment>%%|<!--)|`[^`\n]+`", re.MULTILINE)
_CLOSING = {"%%": "%%", "<!--": "-->", "```": "\n```", "~~~": "\n~~~"}


def without_comments(text: str) -> str:
    """Marks in code are visible and stay, as does one never closed. The preview warns of those."""
    kept, start, at = [], 0, 0
    # Looking again for a mark that is not there would take quadratic time.
    unclosed: set[str] = set()
    while found := _OPENING.search(text, at):
        mark, at = found["fence"] or found["comment"], found.end()
        if not mark or mark in unclosed:
            continue
        if (end := text.find(_CLOSING[mark], at)) < 0:
            unclosed.add(mark)
            continue
        at = end + len(_CLOSING[mark])
        if found["comment"]:
            # It takes its space or its line with it, so that adding one makes no new dream.
            before, following = text[start : found.start()], text[at : at + 1]
            if not following.isalnum():
                before = before.rstrip(" \t")
            kept.append(before.removesuffix("\n") if following == "\n" else before)
            start = at
    return "".join([*kept, text[start:]])
