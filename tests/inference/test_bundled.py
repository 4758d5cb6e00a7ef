"""The bundled model, with its real backbone, on sentences and schemas that it was not trained on."""

import pytest
import torch
from safetensors.torch import load_file
from support import AWKWARD, ROOT

from modeling_lampeae import LampeaeError, Schema, load
from modeling_lampeae.formats.schema_files import read_schema
from modeling_lampeae.inference.loading import BUNDLED, load_processor

LANDSLIDE = "The landslide killed at least 300 villagers on Thursday."
SCHEMA = {"Death": ["Victim", "Place", "Time"], "Arrest": ["Officer", "Suspect"], "Sale": ["Seller", "Goods"]}


@pytest.fixture(scope="module")
def bundled():
    return load(device="cpu", schema=SCHEMA)


def fillers(event, role):
    return [argument["text"] for argument in event["arguments"] if argument["role"] == role]


@pytest.mark.parametrize("name", [name for name in AWKWARD if name != "far in"])
def test_it_finds_the_event_with_exact_offsets(bundled, name):
    text = AWKWARD[name]
    (event,) = bundled(text, types=["Death"])["events"]
    assert event["trigger"]["start"] == text.index("killed")
    assert fillers(event, "Victim")[0].endswith("civilians")
    assert all(text[a["start"] : a["end"]] == a["text"] for a in event["arguments"])


def test_it_gives_phrases_and_says_when(bundled):
    (event,) = bundled(LANDSLIDE)["events"]
    assert (fillers(event, "Victim"), fillers(event, "Time")) == (["at least 300 villagers"], ["Thursday"])


@pytest.mark.xfail(strict=True, reason="these weights have learnt heads only for text and schemas like WikiEvents'")
def test_it_gives_heads_for_any_schema(bundled):
    (event,) = bundled(LANDSLIDE, spans="head")["events"]
    assert fillers(event, "Victim") == ["villagers"]


def test_it_gives_every_item_of_a_list(bundled):
    goods = ["hats", "gloves", "boots", "scarves", "belts", "socks"]
    (event,) = bundled(f"The stall sold {', '.join(goods[:-1])} and {goods[-1]}.")["events"]
    assert fillers(event, "Goods") == goods


@pytest.mark.parametrize(
    ("verb", "factuality"), [("arrested", "asserted"), ("never arrested", "negated"), ("may arrest", "hypothetical")]
)
def test_it_judges_factuality(bundled, verb, factuality):
    assert [event["factuality"] for event in bundled(f"Police {verb} the driver.")["events"]] == [factuality]


def test_it_reads_a_headline_in_capitals(bundled):
    (event,) = bundled("POLICE ARREST TWO MEN AFTER BANK RAID")["events"]
    assert (event["type"], fillers(event, "Suspect")) == ("Arrest", ["TWO MEN"])


def test_its_own_schema_keeps_the_types_and_roles_of_wikievents_and_adds_time():
    own = load_processor(None).schema
    assert own.to_dict() == Schema.from_dict(read_schema(ROOT / "examples/general/schema.yaml")).to_dict()
    assert all(set(old.roles) <= set(own.resolve(old.name).roles) for old in load_processor("wikievents").schema.types)
    assert all("Time" in event_type.roles for event_type in own.types)


def test_it_is_small_pinned_and_licensed(bundled):
    file, config = BUNDLED["bundled"] / "adapter_model.safetensors", bundled.model.config
    assert file.stat().st_size <= 30e6 and {tensor.dtype for tensor in load_file(file).values()} == {torch.float16}
    assert len(config.backbone_revision) == 40 and config.license == "cc-by-sa-4.0" and config.credits


def test_asking_it_for_a_prior_points_to_the_model_that_has_one():
    with pytest.raises(LampeaeError, match="wikievents"):
        load(prior="llm")
