"""Texts as a reviewer sees them: without ids to look up, and with matching sentences marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from dream_client.content import DREAM_ID_PATTERN

# What a line break in a PDF leaves inside a word.
_BREAK = r"[\s\u00ad\u200b\u2010\u2011-]{0,4}"


@dataclass(frozen=True)
class Marker:
    dream_id: str
    arxiv_id: str | None
    sentences: Sequence[str]

    def blind(self, text: str) -> str:
        """A paper that cites the dream spells out its id."""
        text = re.sub(_BREAK.join(self.dream_id), "[this dream]", text, flags=re.IGNORECASE)
        text = re.sub(DREAM_ID_PATTERN, "[another dream]", text, flags=re.IGNORECASE)
        return text.replace(self.arxiv_id, "[this paper]") if self.arxiv_id else text

    def html(self, text: str) -> SafeString:
        """The text is cut before it is escaped, so a mark never falls inside an entity."""
        text = self.blind(text)
        marked = [False] * len(text)
        for sentence in map(self.blind, self.sentences):
            if (start := text.find(sentence)) >= 0:
                marked[start : start + len(sentence)] = [True] * len(sentence)
        pieces = []
        for is_marked, run in groupby(zip(marked, text, strict=True), key=lambda one: one[0]):
            piece = "".join(char for _, char in run)
            pieces.append([format_html("<mark>{}</mark>", piece) if is_marked else piece])
        return format_html_join("", "{}", pieces)
