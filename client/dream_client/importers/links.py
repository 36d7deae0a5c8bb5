"""Links to private notes. A link gives away the note's name, and so may its alias."""

import re

# Neither pattern can run past the next opening bracket, which keeps the search linear.
_WIKI_LINK = re.compile(r"!?\[\[(?!\[)((?:(?!\[\[|\]\]).)+)\]\]", re.DOTALL)
_FILE_LINK = re.compile(
    r"!?\[[^\[\]\n]*\]\(<?(?:obsidian://[^\[)\n]*|(?!https?:)[^\[)\n#]*\.md(?:#[^\[)\n]*)?>?)\)",
    re.IGNORECASE,
)
_MATRIX = re.compile(r"\]\s*,\s*\[|\A[\d\s.+-]+,[\d\s.,+-]*\Z")


def find_wiki_link(text: str) -> re.Match[str] | None:
    return next((link for link in _WIKI_LINK.finditer(text) if not _MATRIX.search(link[1])), None)


def hide_note_links(text: str) -> str:
    text = _WIKI_LINK.sub(lambda link: link[0] if _MATRIX.search(link[1]) else "[note]", text)
    return _FILE_LINK.sub("[note]", text)
