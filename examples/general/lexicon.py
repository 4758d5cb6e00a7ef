"""What the corpora say about English verbs: their forms, their nouns, and PropBank's senses and roles."""

import random
import re
from collections import Counter, defaultdict

from editing import Json
from naming import first_words
from phrases import parse, tokens

_PLAINER = {"benefactive": "beneficiary", "attributive": "attribute"}
_ENDINGS = {"VBG": "ing", "VBD": "ed", "VBN": "ed"}


def lemma_of(roleset: str) -> str:
    return roleset.split(".")[0].replace("_", " ")


def is_person_noun(noun: str) -> bool:
    return noun.endswith(("er", "or", "ist", "ant", "ee"))


def role_name(role: str) -> str:
    """Return PropBank's wording of a role as a name of at most four words."""
    words = re.sub(r"^(the|an?) ", "", re.sub(r"\(.*?\)|\barg\w?\d\S*", "", role.lower()).strip())
    words = re.sub(r"/\S+|-(?=e[er]\b)", "", words)
    name = first_words(re.sub(r"[^a-z' ]|\B'|'\B", " ", re.split(r" or |:| - ", words)[0]), 4)
    return _PLAINER.get(name, name) or "entity"


class Lexicon:
    """Counts taken from the parses of PropBank and QANom. `frames` is PropBank's schema."""

    def __init__(self, propbank: list[Json], frames: Json, qanom: list[Json]) -> None:
        self.frames = frames
        self.words: set[str] = set()
        self.forms: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.nouns: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.senses: defaultdict[str, Counter[str]] = defaultdict(Counter)
        records = propbank + qanom
        for record, doc in zip(records, parse(records), strict=False):
            self.words.update(token.lower_ for token in doc)
            for token in doc:
                if token.pos_ == "VERB":
                    self.forms[token.lemma_.lower(), token.tag_][token.lower_] += 1
            for event in record["events"]:
                name, word = event["type"], tokens(doc, event["trigger"]).root
                if name in frames:
                    self.senses[lemma_of(name)][name] += 1
                noun = word.lemma_.lower()
                is_person = is_person_noun(noun) and noun != lemma_of(name)
                if word.pos_ == "NOUN" and noun.isalpha() and noun[0] == name[0] and not is_person:
                    self.nouns[name][noun] += 1
        self.verbs = {lemma for lemma, _ in self.forms}

    def form(self, verb: str, tag: str) -> str:
        """Return the -ing form (VBG), past (VBD) or participle (VBN) of a verb and its particle."""
        first, *rest = verb.split()
        seen = self.forms.get((first, tag))
        if seen:
            return " ".join([seen.most_common(1)[0][0], *rest])
        stem = re.sub(r"(?<=[^e])e$", "", first) if tag == "VBG" else re.sub(r"(?<=[^aeiou])y$", "i", first).rstrip("e")
        stem = re.sub(r"^([^aeiou]*[aeiou])([bdgmnpt])$", r"\1\2\2", stem) if stem == first else stem
        return " ".join([stem + _ENDINGS[tag], *rest])

    def noun(self, name: str, rng: random.Random) -> str:
        """Return a noun for a roleset or a verb: "acquisition", or else "acquiring"."""
        lemma = lemma_of(name)
        seen = self.nouns.get(name) or self.nouns.get(lemma)
        if seen:
            common = [noun for noun, count in seen.most_common(2) if 4 * count >= max(seen.values())]
            return rng.choice(common)
        return self.form(lemma, "VBG") if lemma.split()[0] in self.verbs else lemma

    def glosses(self, roleset: str) -> list[str]:
        """Return the parts of a roleset's gloss that are in plain English."""
        gloss = re.sub(r"\(.*?\)", "", self.frames[roleset]["description"].lower().split(": ", 1)[-1])
        parts = [" ".join(re.sub(r"^\s*to ", "", part).split()) for part in re.split(r"[,;:.]| - ", gloss)]
        plain = [
            part
            for part in parts
            if re.fullmatch(r"[a-z' /-]+", part) and not re.search("phrasal|variant|transitive|verb\\b", part)
        ]
        return [part for part in plain if " " in part or part in self.words]

    def description(self, roleset: str) -> str | None:
        return first_words(", ".join(self.glosses(roleset)[:2]), 12).rstrip(",") or None

    def paraphrase(self, roleset: str) -> str | None:
        """Return a short gloss that does not give the lemma away."""
        stem = lemma_of(roleset).split()[0][:5].rstrip("e")
        parts = (re.sub(r"/\S+", "", part) for part in self.glosses(roleset))
        return next((part for part in parts if stem not in part and len(part.split()) <= 6), None)

    def main_sense(self, verb: str) -> str | None:
        """Return the roleset that accounts for nearly all uses of a verb, if there is one."""
        senses = self.senses.get(verb, Counter())
        return next((name for name, count in senses.items() if count >= 0.8 * senses.total()), None)

    def role(self, verb: str, hints: str) -> str | None:
        """Return the name of the only role of a verb that PropBank marks with one of `hints`, such as "agent"."""
        sense = self.main_sense(verb)
        roles = self.frames[sense]["roles"] if sense else {}
        found = [role for role, text in roles.items() if re.search(rf"(\(|^|, )({hints})(\)|$|,)", text or "")]
        return role_name(found[0]) if len(found) == 1 else None
