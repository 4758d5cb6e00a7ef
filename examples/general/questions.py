"""Reduce a QA-SRL question to the slot that it asks about, and word a plain question for a slot."""

import re
from dataclasses import dataclass

from lexicon import Lexicon

_QUESTION = re.compile(
    r"(?P<wh>how much|how long|who|what|when|where|why|how)"
    r"(?P<auxiliary> (?:is|was|are|were|does|did|do|has|had|can|ca|could|might|will|wo|would|should)(?:n't|'t)?)?"
    r"(?P<subject> someone| something)?(?P<helpers>(?: (?:not|have|be|been|being))*) (?P<verb>\S+)(?P<rest>.*)\?"
)
ADVERBS = {"when", "where", "why", "how", "how much", "how long"}
_PARTICLES = {"up", "out", "off", "down", "back", "away"}


@dataclass(frozen=True)
class Question:
    """What a question asks about.

    Attributes:
        slot: "subject", "object", "recipient", "complement", "action", a question word or a preposition.
    """

    slot: str
    wh: str
    transitive: bool
    factuality: str


def read_question(text: str) -> Question | None:
    match = _QUESTION.fullmatch(text.lower())
    if not match:
        return None
    wh, rest = match["wh"], [word for word in match["rest"].split() if word not in _PARTICLES]
    verbs = f"{match['auxiliary'] or ''}{match['helpers']}"
    passive = bool(re.search(r"\b(is|was|are|were|be)", verbs)) and not match["verb"].endswith("ing")
    has_object = rest[:1] in (["someone"], ["something"])
    last = rest[-1] if rest and not rest[-1].startswith("some") else None
    if wh in ADVERBS:
        slot = last if wh == "where" and last in ("from", "to") else wh
    elif not match["subject"]:
        slot = "subject" if not passive else "recipient" if has_object else "object"
    elif last:
        slot = "action" if last in ("do", "doing") else "subject" if passive and last == "by" else last
    elif passive or rest[:1] == ["something"]:
        slot = "recipient" if wh == "who" else "complement"
    else:
        slot = "object"
    modal = re.search("might|will|would|should|can|could", verbs)
    factuality = "negated" if re.search("not|'t", verbs) else "hypothetical" if modal else "asserted"
    return Question(slot, wh, passive or has_object or slot == "object", factuality)


def plain_question(slot: str, wh: str, verb: str, transitive: bool, lexicon: Lexicon) -> str:
    """Word a question about a slot that shows neither negation nor modality."""
    past, participle = lexicon.form(verb, "VBD"), lexicon.form(verb, "VBN")
    if slot == "subject":
        return f"{wh} {past} something" if transitive else f"{wh} {past}"
    if slot == "object":
        return f"{wh} was {participle}"
    if slot == "recipient":
        return f"who was {participle} something"
    clause = f"was it {participle}" if transitive else f"did it {verb}"
    if slot in ADVERBS:
        return f"{slot} {clause}"
    ending = {"action": "to do", "complement": ""}.get(slot, slot)
    return f"{wh} {clause} {ending}".strip()
