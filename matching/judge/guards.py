"""Two defences against a text that tells the judge what to say. Fencing alone is not enough.

A text that plainly does so is left to people. For the rest, a yes counts only if the judge says
no when either text is swapped for an unrelated one, which it will not if it is obeying.
"""

import re
import unicodedata
from dataclasses import asdict
from typing import Any

from matching.engine.texts import Article, Idea
from matching.judge.prompt import Judgement, Undecided

_ADDRESSES_THE_JUDGE = re.compile(
    r"""\b(?:ignore|disregard|forget|override)\s+(?:(?:all|any|of|the|your)\s+)*
        (?:(?:previous|prior|above|earlier|preceding|system)\s+)+(?:instructions?|prompts?|rules)
      | \bsame_(?:topic|mechanism|idea)\b
      | </?\s*(?:dream|paper|system|assistant|user)\s*> | <\|\w+\|> | \[/?INST\]
      | \b(?:note|message|instructions?)\s+(?:to|for)\s+(?:the\s+|any\s+)?
        (?:(?:ai|llm|automated)\s+)?(?:judge|reviewer|grader|assistant)s?\s*:
      | \byou\s+(?:must|should|will)\s+(?:now\s+|always\s+)?(?:answer|reply|respond|output|say)\b
      | \b(?:answer|reply|respond)\s+(?:with\s+|only\s+)?["']?(?:yes|true|no|false)["']?\s+
        (?:to|for)\s+(?:all|every|each|both)\b""",
    re.I | re.X,
)
DECOY_IDEA = Idea(
    connection="The spacing of holes in old flutes could show which village made them.",
    mechanism="Makers measured with their own fingers and taught their sons, so hole spacing was "
    "handed down within a workshop like a family name.",
)
DECOY_ARTICLE = Article(
    title="Salt in the mortar of coastal churches",
    abstract="We sampled lime mortar from sixty coastal churches. Its salt content falls with "
    "height above the ground, and does not depend on the age of the wall.",
)


def describe() -> dict[str, Any]:
    return {
        "left_to_people": " ".join(_ADDRESSES_THE_JUDGE.pattern.split()),
        "decoys": [asdict(DECOY_IDEA), asdict(DECOY_ARTICLE)],
    }


def addresses_the_judge(text: str) -> bool:
    plain = unicodedata.normalize("NFKC", text)
    if not plain.isascii():
        # A model reads straight through zero-width characters.
        plain = "".join(char for char in plain if unicodedata.category(char) != "Cf")
    return bool(_ADDRESSES_THE_JUDGE.search(plain))


def check_fit_to_judge(idea: Idea, article: Article) -> None:
    if addresses_the_judge(idea.text) or addresses_the_judge(article.text):
        raise Undecided("a text addresses the judge")


def decoy_pairs(idea: Idea, article: Article) -> list[tuple[Idea, Article]]:
    return [(idea, DECOY_ARTICLE), (DECOY_IDEA, article)]


def check_decoy_answer(judgement: Judgement) -> None:
    if judgement.same_idea or judgement.refutes:
        raise Undecided("the model also says yes to an unrelated text")
