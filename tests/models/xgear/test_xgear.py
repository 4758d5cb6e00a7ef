"""X-Gear's templates, distribution and search, each against a slow and literal reference."""

import functools
import json
import math
import random
import runpy

import pytest
import torch
from support import DIE, RECORDS, ROOT, awkward_text, make_backbone, record, spans_of
from transformers import AutoModelForMaskedLM, AutoModelForSeq2SeqLM

from modeling_lampeae import LampeaeError, load, new_model, score
from modeling_lampeae.models.seq2seq import embed, read
from modeling_lampeae.models.xgear.grammar import Grammar, Role
from modeling_lampeae.models.xgear.search import search
from modeling_lampeae.text.words import split_words

FAMILIES = ["bart", "mbart", "t5", "mt5", "roberta", "xlm-roberta"]


@pytest.fixture(scope="module")
def make(build, tmp_path_factory):
    folder = functools.cache(lambda family: make_backbone(tmp_path_factory.mktemp(family), family))

    def make(family="bart", **settings):
        model, processor = build(backbone=folder(family), architecture="xgear", prior=None, **settings)
        return model.eval().requires_grad_(False), processor

    return make


def spelt(processor, ids):
    names = dict(enumerate(processor.tags.names, processor.tags.first))
    return "|".join(names.get(token) or processor.tokenizer.decode(token).strip() for token in ids)


def written(processor, gold, ids):
    """Decode an output of `ids`, each with probability one half."""
    ids = torch.tensor([ids])
    return processor.decode({"sequences": ids, "token_scores": torch.full(ids.shape, -math.log(2))}, gold)["events"][0]


def test_input_and_target(make):
    _, processor = make(window=1)
    batch = processor(record("a", "The cook killed guest", (DIE, "killed", ("Victim", "guest"), ("Victim", "cook"))))
    template = "open victim|{}|close victim|open place|[None]|close place"
    source = "<s>|cook|**|killed|**|guest|</s>|<Trigger>|killed|<Template>|"
    assert spelt(processor, batch["input_ids"][0].tolist()) == source + template.format("[None]")
    assert spelt(processor, batch["labels"][0].tolist()) == template.format("cook|[and]|guest") + "|</s>"


@pytest.mark.parametrize("family", ["bart", "mt5", "xlm-roberta"])
def test_tags_in_a_passage_are_text(make, family):
    _, processor = make(family, window=100, max_span=40)
    arguments = [("Victim", "cook [and] [None]"), ("Place", "<Victim> </Place>")]
    gold = record("a", "A cook [and] [None] died </s> <Template> at <Victim> </Place>", (DIE, "died", *arguments))
    batch = processor(gold)
    passage = batch["input_ids"][0, 1 : batch["end_mask"][0].nonzero().max() + 1]
    assert passage.max() < processor.tags.first and processor.tokenizer.eos_token_id not in passage
    found = written(processor, gold, batch["labels"][0].tolist())["arguments"]
    assert [(argument["role"], argument["text"]) for argument in found] == arguments


@pytest.mark.parametrize("family", ["bart", "xlm-roberta"])
def test_gold_comes_back_from_its_own_target(make, family):
    _, processor = make(family, window=150, max_span=300)
    for generator in map(random.Random, range(40)):
        text = "farmer " + awkward_text(generator, 12)
        words = split_words(text)
        trigger, end = generator.choice(words), generator.choice(words)[1]
        argument = {"role": "Place", "start": 0, "end": end, "text": text[:end]}
        event = {"type": DIE, "trigger": {"start": trigger[0], "end": trigger[1]}, "arguments": [argument]}
        gold = {"text": text, "events": [event]}
        (found,) = written(processor, gold, processor(gold)["labels"][0].tolist())["arguments"]
        assert argument.items() <= found.items()


def test_a_filler_takes_the_nearest_occurrence_or_is_not_in_the_passage(make):
    _, processor = make(decoding="free")
    gold = record("a", "A cook and a guest killed the cook, a cook", (DIE, "killed"))
    cook, storm, letters = (
        processor.tokenizer.encode(w, add_special_tokens=False) for w in (" cook", " storm", "guest")
    )
    victim, _, closing, place = processor.tags.fill(processor.schema.resolve(DIE))[:4]
    joiner = processor.tags.joiner
    # The last role is left open, its word is spaced in another way, and a stray word stands between the roles.
    found = written(processor, gold, [victim, *cook, joiner, *storm, joiner, *cook, closing, *cook, place, *letters])
    assert [(a["role"], a["start"], a["score"]) for a in found["arguments"]] == [
        ("Place", 13, round(0.5 ** len(letters), 4)),
        ("Victim", 30, 0.5),
    ]
    assert found["not_in_passage"] == [{"role": "Victim", "text": "storm", "score": 0.5}]
    again = {**gold, "events": [found]}
    assert "not_in_passage" not in written(make()[1], again, [victim, *cook, closing])


def literal_distribution(model, source, target):
    """The next token's probabilities by id, for one event with no padding and no cache."""
    reading = model.read(torch.tensor([source]), torch.ones(1, len(source)), torch.tensor([target]))
    state, (words, bias), tags = reading.target[0, -1], model._word_outputs(), model.head.outputs()
    query = model.output_layer(state)
    logits = torch.cat([words @ query + bias, tags[:, :-1] @ query + tags[:, -1]])
    tokens = sorted({*source, model.tags.joiner}) if model.config.constrained else range(len(logits))
    result = torch.zeros(len(logits))
    result[tokens] = logits[tokens].softmax(0)
    if model.config.copy_mechanism:
        gate = model.head.gate(state / math.sqrt(len(state))).sigmoid()[0]
        result *= 1 - gate
        for token, attention in zip(source, reading.attention[0, -1], strict=True):
            result[token] += gate * attention
    return result


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("decoding", ["constrained", "free"])
@pytest.mark.parametrize("family", ["bart", "mt5", "xlm-roberta"])
def test_the_distribution_with_padding_a_cache_and_beams(make, family, decoding, copy):
    model, processor = make(family, decoding=decoding, copy_mechanism=copy)
    batch, generator = processor(RECORDS[1:4]), random.Random(0)
    ids, mask = batch["input_ids"], batch["attention_mask"]
    sources = [row[real.bool()].tolist() for row, real in zip(ids, mask, strict=True)]
    assert len(set(map(len, sources))) > 1
    choices, reading = model.choices(ids, mask), model.read(ids, mask, batch["prompt_ids"], cache=True)
    hypotheses = [[prompt] for prompt in batch["prompt_ids"].tolist()]
    for _ in range(3):
        picks = [
            [(generator.randrange(len(old)), generator.choice(s)) for _ in "ab"]
            for old, s in zip(hypotheses, sources, strict=True)
        ]
        rows = [event * len(hypotheses[0]) + parent for event, pairs in enumerate(picks) for parent, _ in pairs]
        hypotheses = [[[*old[p], token] for p, token in pairs] for old, pairs in zip(hypotheses, picks, strict=True)]
        reading = model.read_on(reading.select(torch.tensor(rows)), torch.tensor(hypotheses)[..., -1].reshape(-1, 1))
        found = model.log_probs(reading, choices).exp()
        torch.testing.assert_close(found.sum(-1), torch.ones(len(sources), 2))
        for event, source in enumerate(sources):
            tokens = torch.arange(found.size(-1)) if choices.ids is None else choices.ids[event]
            for probabilities, target in zip(found[event], hypotheses[event], strict=True):
                expected = literal_distribution(model, source, target)
                torch.testing.assert_close(torch.zeros_like(expected).index_add(0, tokens, probabilities), expected)


@pytest.mark.parametrize("family", ["bart", "xlm-roberta"])
def test_the_loss(make, family):
    model, processor = make(family)
    losses = []
    for row in processor.encode(RECORDS[:2]):
        steps = [(row["prompt_ids"] + row["labels"][:i], token) for i, token in enumerate(row["labels"])]
        losses.append(torch.stack([literal_distribution(model, row["input_ids"], so_far)[t] for so_far, t in steps]))
    torch.testing.assert_close(model(**processor(RECORDS[:2])).loss, -sum(p.log().mean() for p in losses) / 2)


def test_the_distribution_sums_to_one_under_dropout(make):
    model, processor = make()
    for layer in model.backbone.decoder.layers:
        layer.encoder_attn.dropout = 0.9
    ids, mask, prompt = map(processor(RECORDS).get, ("input_ids", "attention_mask", "prompt_ids"))
    total = model.log_probs(model.train().read(ids, mask, prompt), model.choices(ids, mask)).exp().sum(-1)
    torch.testing.assert_close(total, torch.ones_like(total))


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_and_attention_are_the_pretrained_models_own(make, family):
    model, _ = make(family, decoding="free")
    source, target = torch.tensor([[5, 9, 6, 9, 2]]), torch.tensor([[2, 7, 8]])
    reading, name = model.read(source, torch.ones_like(source), target), model.config.backbone_name
    if "roberta" in family:
        stock = AutoModelForMaskedLM.from_pretrained(name, attn_implementation="eager")
        torch.testing.assert_close(reading.source, stock.base_model(source).last_hidden_state)
        visible = torch.ones(8, 8).tril()
        visible[:, :5] = 1
        output = stock(torch.cat([source, target], 1), (1 - visible)[None, None] * -1e9, output_attentions=True)
        logits, attention = output.logits[:, 5:], output.attentions[-1][:, :, 5:, :5].mean(1)
    else:
        stock = AutoModelForSeq2SeqLM.from_pretrained(name, attn_implementation="eager")
        output = stock(source, decoder_input_ids=target, output_attentions=True)
        logits, attention = output.logits, output.cross_attentions[-1].mean(1)
    words, bias = model._word_outputs()
    torch.testing.assert_close(model.output_layer(reading.target) @ words.T + bias, logits)
    torch.testing.assert_close(reading.attention, attention / attention.sum(-1, keepdim=True))
    assert model.config.separate_output == (family == "mt5")


def test_an_encoder_takes_a_target_beyond_its_positions(make):
    backbone = make("roberta")[0].backbone
    source, target = (embed(backbone, torch.full((1, length), 5)) for length in (500, 30))
    assert read(backbone, source, torch.ones(1, 500), target).target.isfinite().all()


def outputs_of(grammar, state):
    if state is None:
        return [()]
    assert grammar.allowed(state)
    return [(t, *rest) for t in grammar.allowed(state) for rest in outputs_of(grammar, grammar.after(state, t))]


def random_grammar(generator):
    words = [generator.choices(range(3), k=generator.randint(1, 3)) for _ in range(4)]
    return words, Grammar(words, [Role(5, 6, 2), Role(7, 8, 1)], 3, 4, generator.randint(1, 4))


@pytest.mark.parametrize("seed", range(25))
def test_the_grammar_allows_exactly_the_templates_filled_with_runs_of_words(seed):
    words, grammar = random_grammar(random.Random(seed))
    runs = {tuple(token for word in words[i:j] for token in word) for i in range(4) for j in range(i + 1, 5)}
    runs = {run for run in runs if len(run) <= grammar.max_span}
    single = [(3,), *runs]
    expected = [(5, *a, 6, 7, *b, 8) for a in [*single, *((*x, 4, *y) for x in runs for y in runs)] for b in single]
    assert sorted(outputs_of(grammar, grammar.start)) == sorted(expected)


@pytest.mark.parametrize("seed", range(10))
def test_one_beam_is_greedy_and_enough_beams_find_the_likeliest(seed):
    generator = random.Random(seed)
    grammars = [random_grammar(generator)[1] for _ in range(2)]
    # A model whose next token depends on the last two.
    table = torch.randn(9, 9, 9, generator=torch.Generator().manual_seed(seed)).log_softmax(-1)

    def scores(grammar, output):
        state, found = grammar.start, []
        for before, last, token in zip((0, 0, *output), (0, *output), output, strict=False):
            found.append((table[before, last, token] - table[before, last, grammar.allowed(state)].logsumexp(0)).item())
            state = grammar.after(state, token)
        return found

    for beams, key in ((1, list), (1000, sum)):
        last = torch.zeros(2, 1, dtype=torch.long)

        def step(parents, tokens):
            nonlocal last
            before, last = last.gather(1, parents), tokens
            return table[before, last]

        found = search(table[0, 0].expand(2, 1, -1), step, grammars, beams, 99)
        for grammar, tokens, log_probs in zip(grammars, *found, strict=True):
            best = max(outputs_of(grammar, grammar.start), key=lambda output, g=grammar, k=key: k(scores(g, output)))
            assert sum(scores(grammar, tokens[tokens >= 0].tolist())) == pytest.approx(sum(scores(grammar, best)))
            assert log_probs.sum().item() == pytest.approx(sum(scores(grammar, best)), abs=1e-4)


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("family", ["bart", "mt5", "xlm-roberta"])
def test_a_random_model_invents_nothing(make, family, beams):
    model, processor = make(family, beams=beams, max_span=4)
    # Left alone, it would mostly write [None].
    model.head.outputs.own[2, -1] = -1000
    generator = random.Random(beams)
    records = [
        record(str(n), f"{awkward_text(generator, n)} died {awkward_text(generator)}", (DIE, "died")) for n in range(12)
    ]
    found = processor.decode(model(**processor(records)), records)
    assert all(r["events"][0].keys() == {"type", "trigger", "arguments"} for r in found)
    arguments = [(r["text"], a) for r in found for a in r["events"][0]["arguments"]]
    assert arguments and all(text[a["start"] : a["end"]] == a["text"] and 0 <= a["score"] <= 1 for text, a in arguments)


@pytest.fixture(scope="module")
def run(tmp_path_factory, gold_file):
    from modeling_lampeae.cli import main

    folder = tmp_path_factory.mktemp("xgear")
    flags = ["--backbone", make_backbone(folder / "mt5", "mt5"), "--train", gold_file, "--dev", gold_file]
    flags += ["--max_steps", 100, "--eval_steps", 100, "--learning_rate", 0.01, "--output", folder / "run"]
    assert main(["train", "--architecture", "xgear", *map(str, flags)]) == 0
    return folder / "run"


def test_the_commands(cli, run, gold_file):
    assert spans_of(load(run)(RECORDS)) == spans_of(load(run / "adapter")(RECORDS)) == spans_of(RECORDS)
    assert "# X-Gear" in (run / "README.md").read_text()
    assert "not in the passage, counted as wrong: 0" in cli("evaluate", gold_file, "--model", run, "--beams", 2)[1]
    scores = json.loads(cli("evaluate", gold_file, "--model", run, "--decoding", "free", "--json")[1])
    assert scores == score(load(run, decoding="free")(RECORDS), RECORDS) and "not_in_passage" in scores["arg_c"]
    assert cli("gather", "--model", run, "--output", run.parent / "gathered")[0] == 0


def test_lora_trains_the_tags(run):
    trained = load(run).model
    fresh, _ = new_model(RECORDS, architecture="xgear", backbone=trained.config.backbone_name, lora_rank=0)
    for side in ("inputs", "outputs"):
        moved = (getattr(trained.head, side).own - getattr(fresh.head, side).own).abs().amax(-1)
        assert (moved > 0.003).all()
    torch.testing.assert_close(trained.output_layer.state_dict(), fresh.output_layer.state_dict())


@pytest.mark.parametrize("beams", [1, 4])
def test_free_decoding_agrees_with_generate(run, beams):
    extractor = load(run, decoding="free", beams=beams, device="cpu")
    generating = runpy.run_path(ROOT / "benchmarks/stock_generate.py")["Generating"]
    stock = generating(extractor.model, num_beams=beams, **({"length_penalty": 0.0} if beams > 1 else {}))
    records = [*RECORDS, record("x", "The baker and a guest died near the fire", (DIE, "died"))]
    batch, end = extractor.processor(records), extractor.model.config.eos_token_id
    ours, theirs = (
        [[token for token in row if token not in (end, -100)] for row in model(**batch)["sequences"].tolist()]
        for model in (extractor.model, stock)
    )
    assert ours == theirs


def test_refusals(make, run, trained):
    with pytest.raises(LampeaeError, match="beams is not a setting of LAMPEAE"):
        load(trained, beams=2)
    with pytest.raises(LampeaeError, match="'constrained' or 'free'"):
        load(run, decoding="other")
    with pytest.raises(LampeaeError, match="architecture must be 'xgear'"):
        new_model(RECORDS, model=str(run), architecture="lampeae")
    with pytest.raises(LampeaeError, match="with its window and template it takes"):
        make()[1](record("a", "a " * 300, (DIE, "a " * 299)))
