import copy
import re

import pytest
import yaml
from servers import card_errors
from support import make_backbone

from modeling_lampeae import ArgumentExtractionPipeline
from modeling_lampeae.hub.card import model_card
from modeling_lampeae.hub.remote_code import MIN_TRANSFORMERS


@pytest.fixture
def config(extractor):
    return copy.deepcopy(extractor.model.config)


def metadata(card):
    return yaml.safe_load(card.split("---\n")[1])


def test_a_new_card_keeps_what_its_owner_added(config):
    edited = model_card(config).replace("library_name", "license: mit\nlibrary_name") + "\n## Thanks\n"
    card = model_card(config, "me/model", edited)
    assert "license: mit" in card and card.endswith("## Thanks\n")
    assert card.count("## Limits") == 1 and 'model="me/model"' in card
    assert model_card(config, "me/model", card) == card
    assert f"transformers {MIN_TRANSFORMERS} or later" in card


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Our contracts 2026", "our-contracts-2026"),
        ("me/data_v1.2", "me/data_v1.2"),
        ("合同", "unnamed"),
        (2026, "2026"),
    ],
)
def test_any_dataset_name_gives_a_valid_card(config, name, kind):
    config.provenance["dataset"] = name
    card = model_card(config)
    dataset = metadata(card)["model-index"][0]["results"][0]["dataset"]
    assert (dataset["name"], dataset["type"]) == (str(name), kind) and card_errors(card) == []


def test_the_test_hub_refuses_a_dataset_type_with_spaces(config):
    (error,) = card_errors(model_card(config).replace("type: Toy", "type: Our contracts"))
    assert "dataset.type" in error


@pytest.mark.parametrize(
    ("start", "named", "base"),
    [("me/first", "`me/first`", "me/first"), ("bundled", "lampeae's bundled model", None), (None, "another", None)],
)
def test_a_fine_tuned_model_names_its_start_and_licence(config, start, named, base):
    config.update({"fine_tuned": True, "started_from": start, "license": "cc-by-sa-4.0", "credits": ["A corpus"]})
    card = model_card(config)
    assert (
        re.search(f"fine-tuned from {named}.*This model's licence is `cc-by-sa-4.0`", card) and "- A corpus\n" in card
    )
    assert (metadata(card)["license"], metadata(card).get("base_model")) == ("cc-by-sa-4.0", base)


def test_a_licence_follows_the_model_unless_the_owner_chose_it(config):
    config.license = "mit"
    earlier = model_card(config)
    config.license = "cc-by-sa-4.0"
    assert metadata(model_card(config, existing=earlier))["license"] == "cc-by-sa-4.0"
    assert (
        metadata(model_card(config, existing=earlier.replace("license: mit", "license: other")))["license"] == "other"
    )
    config.license = None
    assert "license" not in metadata(model_card(config, existing=earlier))


@pytest.mark.parametrize(
    "own",
    [
        b"",
        b"Caf\xe9 notes",
        b"---\nA title\n---\nnotes",
        b"---\n[broken\n---\nnotes",
        b"<!-- lampeae: generated from here; edit outside -->\nnotes",
    ],
)
def test_save_pretrained_writes_a_card_and_loses_no_text(extractor, tmp_path, own):
    if own:
        (tmp_path / "README.md").write_bytes(own)
    for _ in range(2):
        extractor.model.save_pretrained(tmp_path)
    card = (tmp_path / "README.md").read_bytes()
    assert own in card and card.count(b"## Limits") == 1 and not list(tmp_path.glob("*.partial"))


def test_a_model_that_takes_a_schema_shows_one(build, tmp_path, capsys):
    model, processor = build(backbone=make_backbone(tmp_path, "roberta"), prior=None, reader="joint")
    model.config.factuality = True
    card = model_card(model.config)
    assert not re.search("slots|knows only|does not tell", card) and "| Victim, Place |" in card
    calls = re.search(r"trust_remote_code=True\)\n(.*?)```", card, re.DOTALL)[1]
    exec(calls, {"extractor": ArgumentExtractionPipeline(model, processor, device="cpu")})
    assert "'type': 'Layoff'" in capsys.readouterr().out
