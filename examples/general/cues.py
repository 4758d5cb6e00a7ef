"""Read a trigger's time and factuality from the parse."""

import re

from editing import Json
from phrases import DATES
from spacy.tokens import Token

_NOT_A_DATE = re.compile(r"\bold\b|\bage|^\d{1,3}$|^(dai|week|month|year)ly$|annual", re.IGNORECASE)
_POINT_IN_TIME = re.compile(r"last|this|next|that|same|[A-Z]\w+day")
_DURATION = re.compile(r"(second|minute|hour|day|week|month|year|decade)s?$")
_HAPPEN = {"happen", "occur", "take", "come", "begin"}
_INTEND = {"plan", "plot", "threat", "threaten", "attempt", "try", "want", "intend", "conspire", "seek", "vow", "hope"}
_CONDITIONS = {"if", "unless", "whether"}
_NEGATORS = {"no", "not", "n't", "n’t", "never", "nobody", "none", "neither"}


def _date(word: Token) -> Json | None:
    """Return the date or time that depends on `word`, directly or through a preposition."""
    for child in word.children:
        objects = (
            list(child.rights) if child.dep_ == "prep" and child.lower_ not in ("for", "to", "between") else [child]
        )
        for token in objects:
            if token.ent_type_ in DATES and token.dep_ not in ("nsubj", "nsubjpass", "dobj", "conj", "appos"):
                doc, start, end = token.doc, token.i, token.i + 1
                while start and doc[start - 1].ent_type_ in DATES:
                    start -= 1
                while end < len(doc) and doc[end].ent_type_ in DATES and doc[end].tag_ != "POS":
                    end += 1
                span = doc[start:end]
                is_duration = _DURATION.search(span.text) and not _POINT_IN_TIME.search(span.text)
                if not is_duration and not _NOT_A_DATE.search(span.text):
                    return {"role": "Time", "start": span.start_char, "end": span.end_char}
    return None


def time_of(word: Token) -> Json | None:
    """Return the time of a trigger, which it may share with a verb that it is joined to."""
    anchors = [word]
    is_participle = word.dep_ == "advcl" and word.tag_ == "VBG"
    is_happening = word.dep_ == "nsubj" and word.head.lemma_ in _HAPPEN
    is_done = word.dep_ == "dobj" and word.head.lemma_ in ("carry", "launch", "hold", "stage", "open", "make")
    if is_participle or is_happening or is_done or word.dep_ in ("acomp", "oprd"):
        anchors.append(word.head)
    if word.pos_ == "VERB":
        anchors += word.conjuncts
    return next(filter(None, map(_date, anchors)), None)


def _is_negated(word: Token) -> bool:
    subjects = [child for child in word.children if child.dep_.startswith("nsubj")]
    cues = [*word.lefts, *(left for subject in subjects for left in subject.lefts)]
    return any(cue.lower_ in _NEGATORS and cue.nbor().lower_ not in ("only", "just") for cue in cues)


def _is_unreal(word: Token) -> bool:
    intended = word.dep_ in ("xcomp", "acl") and word.head.lemma_ in _INTEND
    return intended or any(left.tag_ == "MD" or left.lower_ in _CONDITIONS for left in word.lefts)


def factuality_of(word: Token) -> str | None:
    """Return a trigger's factuality where the parse leaves little doubt."""
    if _is_negated(word):
        return None if any(left.lower_ in _CONDITIONS for left in word.lefts) else "negated"
    if _is_unreal(word):
        return "hypothetical"
    past = word.tag_ == "VBD" or (word.tag_ == "VBN" and any(left.tag_ == "VBD" for left in word.lefts))
    doubted = any(_is_negated(above) or _is_unreal(above) or above.lemma_ == "deny" for above in word.ancestors)
    return "asserted" if past and not doubted else None
