"""QANom and QA-SRL, with each event given a type of its own and roles named as a user would name them."""

import random
import re
from collections import defaultdict

from cues import factuality_of
from editing import Corpus, Json, covered, overlap
from lexicon import Lexicon, is_person_noun
from naming import MAX_ROLES, table
from phrases import DATES, clean, parse, tokens
from propbank import LIGHT_VERBS, NOT_TIMES
from questions import ADVERBS, Question, plain_question, read_question
from spacy.tokens import Doc, Span

EVENTS = 14_000
_NAMES = table("slot_names.yaml")
_NUMBERS = {"MONEY", "PERCENT", "QUANTITY", "CARDINAL"}
# For a slot that may be shown empty: the slots that could hide its answer, and the entities that could be one.
_RIVALS = {
    "when": ({"how long", "after", "before", "during", "since", "until"}, DATES),
    "where": ({"in", "at", "on", "to", "from", "into", "near", "across"}, {"GPE", "LOC", "FAC"}),
    "why": ({"for", "action", "from", "over", "of"}, set()),
    "how": ({"by", "with", "through", "as"}, set()),
    "how long": ({"when", "for"}, DATES),
    "how much": ({"by", "how", "to", "for"}, _NUMBERS),
}
# An entity's name is a safe empty role where the sentence has no such entity. The slot words its description.
_ABSENT = {"MONEY": "how much", "PERCENT": "how much", "ORG": "with", "GPE": "where"}
_PUBLIC_BODY = re.compile(
    r"^(the )?[A-Z.]{2,6}$|Party|Court|Council|Univ|Minist|Depart|Senate|Congress|Parliament|Nation|Union|Commi|Army"
    r"|Police|Agency|Assoc|House|State|Church|School|Force|Feder|Office|Gov"
)


def _answers(record: Json, event: Json, doc: Doc) -> tuple[dict[str, list[Json]], dict[str, Question]]:
    """Return the answers of each slot, none overlapping another, and a question about each slot."""
    questions: dict[str, Question] = {}
    answers, taken = defaultdict(list), [event["trigger"]]
    for argument in event["arguments"]:
        question = read_question(argument["role"])
        if question:
            questions.setdefault(question.slot, question)
            for phrase in clean(doc, argument):
                is_time = question.slot != "when" or not NOT_TIMES.fullmatch(covered(record, phrase))
                if is_time and not any(overlap(phrase, other) for other in taken):
                    answers[question.slot].append(phrase)
                    taken.append(phrase)
    for slot, phrases in answers.items():
        # Annotators list every mention of an answer. Keep the name, without its pronoun or appositive.
        roots = [tokens(doc, phrase).root for phrase in phrases]
        repeats = [root.pos_ == "PRON" or (root.dep_ == "appos" and root.head in roots) for root in roots]
        answers[slot] = [phrase for phrase, repeat in zip(phrases, repeats, strict=False) if not repeat] or phrases[:1]
    return answers, questions


def _entity_type(span: Span) -> str:
    """Return the entity type of a phrase's head, or of a sum that it starts with: "20% of the shares"."""
    sums = [token.ent_type_ for token in span[:3] if token.ent_type_ in ("MONEY", "PERCENT")]
    return sums[0] if sums and len(span) <= 7 else span.root.ent_type_


def _entity_name(label: str, text: str, rng: random.Random) -> str | None:
    if label == "ORG" and _PUBLIC_BODY.search(text):
        return "organization"
    if label == "GPE":
        return "country" if text.removeprefix("the ") in _NAMES["countries"] else None
    return rng.choice(_NAMES["entities"].get(label, [None]))


def _slot_names(question: Question, verb: str, transitive: bool, lexicon: Lexicon) -> list[str]:
    """Return the names that fit a slot. A name that is listed twice is drawn twice as often."""
    slot, is_person = question.slot, question.wh == "who"
    agent, patient = lexicon.role(verb, "agent|causer"), lexicon.role(verb, "patient|theme")
    if slot == "subject" and (transitive or is_person):
        stem = lexicon.form(verb, "VBG").removesuffix("ing")
        doers = [noun for noun in (stem + "or", stem + "er") if noun in lexicon.words][-1:]
        own = [agent] if agent else [patient] if patient and not transitive and "thing" not in patient else []
        generic = ["agent", "actor"] if is_person else ["agent", "cause"]
        return 3 * (own + doers) + (generic if transitive else ["person", "participant", "subject"])
    if slot == "subject":
        own = [patient] * 2 if patient and patient.startswith(("thing", "entity")) else []
        return [*own, f"thing {lexicon.form(verb, 'VBG')}", "entity", "subject"]
    if slot == "object":
        done = lexicon.form(verb, "VBN")
        generic = [f"person {done}", f"{done} party"] if is_person else [f"thing {done}", f"{done} item", "object"]
        own = [patient] * 4 if patient else []
        return [*own, *generic, "target" if is_person else "item", f"{done} entity"]
    names = _NAMES["slots"].get(f"{question.wh} {slot}") or _NAMES["slots"].get(slot)
    return list(names or [f"{lexicon.form(verb, 'VBN')} {slot}"])


def _typed(
    record: Json, event: Json, doc: Doc, thorough: bool, lexicon: Lexicon, rng: random.Random
) -> tuple[Json, Json]:
    """Return an event with named roles, and those roles' descriptions. `thorough` means that no answer is missing."""
    verb = event["type"]
    answers, questions = _answers(record, event, doc)
    transitive = any(question.transitive for question in questions.values())
    labels = {slot: {_entity_type(tokens(doc, phrase)) for phrase in phrases} for slot, phrases in answers.items()}
    in_sentence = {entity.label_ for entity in doc.ents}
    roles: Json = {}

    def add(question: Question, preferred: str | None = None) -> str:
        wording = plain_question(question.slot, question.wh, verb, transitive, lexicon)
        names = _slot_names(question, verb, transitive, lexicon)
        drawn = [name for name in [preferred, *rng.sample(names, len(names))] if name and name not in roles]
        name = wording if not drawn or (len(wording.split()) <= 4 and rng.random() < 0.19) else drawn[0]
        roles[name] = None if name == wording else wording
        return name

    arguments = []
    for slot, phrases in list(answers.items())[: MAX_ROLES - 2]:
        label, *others = sorted(labels[slot])
        alone = not others and sum(label in found for found in labels.values()) == 1
        chance = 0.8 if label in _NUMBERS else 0.0 if slot in ADVERBS - {"where"} else 0.4
        preferred = _entity_name(label, covered(record, phrases[0]), rng) if alone and rng.random() < chance else None
        name = add(questions[slot], preferred)
        arguments += [{**phrase, "role": name} for phrase in phrases]

    answered = set().union(*labels.values())
    empty: list[tuple[str, str | None]] = [
        (slot, None)
        for slot, (rivals, entities) in _RIVALS.items()
        if not {slot, *rivals} & set(questions) and not entities & (answered if thorough else in_sentence)
        # Amounts and durations are seldom filled. Shown empty every time, they would be learnt as always empty.
        if not slot.startswith("how ") or rng.random() < 0.08
    ]
    empty += [
        (slot, rng.choice(_NAMES["entities"][label]))
        for label, slot in _ABSENT.items()
        if label not in in_sentence and slot not in questions and not {"subject", "object"}.isdisjoint(questions)
        if rng.random() < (0.006 if label in _NUMBERS else 0.05)
    ]
    if thorough and "object" in questions and not {"subject", "by"} & set(questions):
        empty.append(("subject", None))
    empty.sort(key=lambda pair: rng.random() - 0.5 * (pair[0] in ("when", "where", "subject")))
    for slot, preferred in list(dict(empty).items())[: min(rng.randint(2, 4), MAX_ROLES - len(roles))]:
        add(Question(slot, slot if slot in ADVERBS else "who", transitive, ""), preferred)

    judged = {question.factuality for a in event["arguments"] if (question := read_question(a["role"]))}
    factuality = judged.pop() if len(judged) == 1 else None
    word = tokens(doc, event["trigger"]).root
    if factuality == "asserted" and (word.tag_ == "VB" or factuality_of(word) in ("negated", "hypothetical")):
        # Annotators often ask in the plain past about what is only planned.
        factuality = None
    shuffled = dict(rng.sample(list(roles.items()), len(roles)))
    return {**event, "arguments": arguments, "factuality": factuality}, shuffled


def corpus(nouns: list[Json], verbs: list[Json], lexicon: Lexicon) -> Corpus:
    rng = random.Random("qa")
    # The documents of QA-SRL GS, which QANom's dev and test share, had several annotators.
    thorough = {record["doc_id"] for record in verbs}
    candidates = []
    for index, (record, doc) in enumerate(zip(nouns + verbs, parse(nouns + verbs), strict=False)):
        for event in record["events"]:
            verb = event["type"]
            lemma = tokens(doc, event["trigger"]).root.lemma_.lower()
            fits = lemma == verb or (index < len(nouns) and not is_person_noun(lemma))
            if fits and verb in lexicon.verbs and verb.isalpha() and verb not in LIGHT_VERBS:
                typed, roles = _typed(record, event, doc, record["doc_id"] in thorough, lexicon, rng)
                filled = len({argument["role"] for argument in typed["arguments"]})
                worth = min(filled, 2) + ("wikinews" in record["id"]) + rng.random()
                worth += bool(re.search(r"[$£€%]", " ".join(covered(record, a) for a in typed["arguments"])))
                candidates.append((worth, index, typed, roles))

    events, schema = defaultdict(list), {}
    for number, (_, index, event, roles) in enumerate(sorted(candidates, key=lambda c: -c[0])[:EVENTS], 1):
        verb = event["type"]
        sense = lexicon.main_sense(verb)
        gloss = lexicon.paraphrase(sense) if sense and len(lexicon.senses[verb]) == 1 else None
        noun = lexicon.noun(verb, rng)
        name = f"{rng.choice([verb, noun, noun, gloss] if gloss else [verb, noun, noun])}.{number}"
        schema[name] = {"description": lexicon.description(sense) if sense else None, "roles": roles}
        events[index].append({**event, "type": name})
    return [{**record, "events": events[i]} for i, record in enumerate(nouns + verbs) if i in events], schema
