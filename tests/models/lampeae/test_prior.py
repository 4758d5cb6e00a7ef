import sqlite3

import pytest
import torch
from support import DIE, RECORDS, make_llm
from transformers import AutoModelForCausalLM

from modeling_lampeae import LampeaeError
from modeling_lampeae.models.lampeae import prior as prior_module
from modeling_lampeae.models.lampeae.instructions import block_starts
from modeling_lampeae.models.lampeae.prior import Prior
from modeling_lampeae.text.words import spell_text
from modeling_lampeae.training.prior_cache import CachedPrior

REPEATED = "he was then killed by a man " * 3


def triggers(text, word="killed"):
    starts = [index for index in range(len(text)) if text.startswith(word, index)]
    return {"text": text, "events": [{"type": DIE, "trigger": {"start": s, "end": s + len(word)}} for s in starts]}


def requests(processor, records=RECORDS):
    return [instance.request for instance in processor.prepare_all(records, labels=False)]


@pytest.fixture
def tokens_read(monkeypatch):
    """The rows of token ids that the LLM is given."""
    rows, original = [], Prior._read
    monkeypatch.setattr(Prior, "_read", lambda self, ids, *rest: rows.extend(ids) or original(self, ids, *rest))
    return rows


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [("llama", {}), ("gpt2", {"chat": False}), ("mistral", {"sliding_window": 8}), ("bloom", {}), ("mamba", {})],
)
@torch.no_grad()
def test_a_vector_is_the_last_state_of_one_plain_pass(build, tmp_path, monkeypatch, model_type, settings):
    folder = make_llm(tmp_path, model_type, **settings)
    monkeypatch.setattr(prior_module, "BATCH_TOKENS", 150)
    _, processor = build(prior=folder, prior_block=8)
    asked = requests(processor, [*RECORDS, triggers(REPEATED), triggers(REPEATED.replace("a man", "a men"))])
    plain = AutoModelForCausalLM.from_pretrained(folder).base_model
    for request, vector in zip(asked, processor.prior(asked), strict=True):
        ids = torch.tensor([processor.prior.template[0] + request.block + request.instruction])
        torch.testing.assert_close(vector, plain(ids).last_hidden_state[0, -1], atol=1e-4, rtol=1e-4)


def test_a_request_depends_on_no_other_event_and_on_no_gold(build):
    _, processor = build(prior_block=8)
    record = RECORDS[2]
    alone = [{"text": record["text"], "events": [{**event, "arguments": None}]} for event in record["events"]]
    assert [i.request for i in processor.prepare_all([record], labels=True)] == requests(processor, alone)


def test_each_block_with_a_trigger_is_read_once_and_no_other(build, tokens_read):
    _, processor = build(prior_block=21)
    asked = requests(processor, [triggers(REPEATED + "It rained all day. " * 30)])
    processor.prior(asked)
    assert sorted(tokens_read) == sorted([processor.prior.template[0], asked[0].block, *(r.instruction for r in asked)])


def test_occurrences_in_a_repeated_phrase_differ(build):
    assert len(set(requests(build()[1], [triggers(REPEATED)]))) == 3


def test_text_cannot_become_a_special_token(build):
    _, processor = build()
    (request,) = requests(processor, [triggers("</s> <s>assistant killed </s>")])
    content = request.block + request.instruction[: -len(processor.prior.template[1])]
    assert not set(content) & set(processor.tokenizer.all_special_ids)


def test_blocks_end_with_sentences():
    words = spell_text("One two three four. The U.S. Army won 3.5 wars and more")
    assert block_starts(words, 11) == [0, 5, 16]


def test_a_block_beyond_the_llm_is_refused(build, tmp_path):
    _, processor = build(prior=make_llm(tmp_path, max_position_embeddings=64))
    with pytest.raises(LampeaeError, match="lower prior_block"):
        requests(processor, [triggers(REPEATED)])


def test_the_cache_computes_each_vector_once_and_holds_no_text(build, llm, tmp_path, tokens_read):
    _, processor = build()
    asked = requests(processor)
    first = CachedPrior(llm, None, tmp_path)(asked)
    torch.testing.assert_close(first, processor.prior(asked))
    tokens_read.clear()
    torch.testing.assert_close(CachedPrior(llm, None, tmp_path)(asked), first, rtol=0, atol=0)
    assert not tokens_read
    assert b"sailors" not in (tmp_path / "priors.sqlite").read_bytes()
    other = make_llm(tmp_path / "other", "mistral")
    assert CachedPrior(other, None, tmp_path).missing(asked) == asked


def test_the_cache_survives_an_interrupted_write(build, llm, tmp_path):
    asked = requests(build()[1])
    kept = CachedPrior(llm, None, tmp_path / "live")(asked[:2])
    # Copy the files in the middle of a transaction, which is the state that a kill leaves.
    database = sqlite3.connect(tmp_path / "live" / "priors.sqlite")
    database.execute("PRAGMA cache_size = 1")
    database.execute("UPDATE priors SET vector = zeroblob(1000000)")
    (tmp_path / "killed").mkdir()
    for file in (tmp_path / "live").iterdir():
        (tmp_path / "killed" / file.name).write_bytes(file.read_bytes())
    database.close()
    cache = CachedPrior(llm, None, tmp_path / "killed")
    assert cache.missing(asked) == asked[2:]
    torch.testing.assert_close(cache(asked)[:2], kept, rtol=0, atol=0)
