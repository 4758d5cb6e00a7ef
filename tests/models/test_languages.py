"""Text without spaces, right-to-left text, and the scripts that a model knows."""

import json

import pytest
import sentencepiece
import torch
from safetensors.torch import load_file
from support import DIE, RECORDS, UNSPACED, make_backbone, record, spans_of
from transformers import AutoTokenizer, Trainer, TrainingArguments

from modeling_lampeae import ArgumentExtractionPipeline, LampeaeConfig, LampeaeError, load, new_model
from modeling_lampeae.models.lampeae import config as configuration_lampeae
from modeling_lampeae.text.windows import WordTokenizer
from modeling_lampeae.text.words import spell_text
from modeling_lampeae.text.writing_systems import foreign_script, scripts_of


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory):
    return make_backbone(tmp_path_factory.mktemp("multilingual"), "xlm-roberta")


@pytest.mark.parametrize("settings", [{"architecture": "xgear", "prior": None}, {}], ids=["xgear", "lampeae"])
def test_both_architectures_give_exact_offsets(build, multilingual, tmp_path, settings):
    model, processor = build(UNSPACED, backbone=multilingual, **settings)
    arguments = TrainingArguments(tmp_path, max_steps=120, learning_rate=0.01, save_strategy="no", use_cpu=True)
    Trainer(model, arguments, train_dataset=processor.encode(UNSPACED), data_collator=processor.collate).train()
    assert spans_of(ArgumentExtractionPipeline(model, processor, device="cpu")(UNSPACED)) == spans_of(UNSPACED)
    assert model.config.scripts == ["Arabic", "Han", "Hebrew", "Hiragana", "Thai"]


def test_sentencepiece_gets_no_space_where_the_text_has_none(multilingual):
    tokenizer = AutoTokenizer.from_pretrained(multilingual)
    for text in (UNSPACED[0]["text"], UNSPACED[2]["text"], "A cook, a guest."):
        assert WordTokenizer(tokenizer).ids(spell_text(text)) == tokenizer.encode(text, add_special_tokens=False)


def test_scripts():
    assert scripts_of(["Ｃafé nº 1 😀 " * 50, "北"]) == ["Latin"]
    assert scripts_of(["Москва 北京"]) == ["Cyrillic", "Han"]
    assert foreign_script("A storm hit 青岛 today", ["Latin"]) is foreign_script("1 + 1", ["Latin"]) is None
    assert foreign_script("IBM 收购了它", ["Latin"]) == "Han"


def test_an_english_model_says_so_once_when_given_arabic(trained, caplog):
    extractor = load(trained)
    extractor([*RECORDS, record("pt", "O cão morreu", (DIE, "morreu"))])
    assert not caplog.messages
    assert len(extractor([UNSPACED[3]] * 2)) == 2
    (message,) = caplog.messages
    assert "'ar' is in Arabic script, and this model was trained only on Latin" in message


def test_text_in_another_script_gets_a_multilingual_backbone(multilingual, monkeypatch, caplog):
    monkeypatch.setattr(configuration_lampeae, "MULTILINGUAL_BACKBONE", multilingual)
    assert new_model(UNSPACED, anchors="static")[0].config.backbone_name == multilingual
    assert "not in Latin script" in caplog.text
    assert LampeaeConfig.backbone_for(r["text"] for r in RECORDS) == "facebook/bart-base"


def test_a_backbone_with_the_files_of_mt5(tmp_path):
    """X-Gear's default has a SentencePiece model, weights in torch's format, and an untied head."""
    make_backbone(tmp_path, "mt5")
    weights, config = load_file(tmp_path / "model.safetensors"), json.loads((tmp_path / "config.json").read_text())
    for file in list(tmp_path.iterdir()):
        file.unlink()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    (tmp_path / "config.json").write_text(json.dumps({**config, "tie_word_embeddings": False}))
    (tmp_path / "tokenizer_config.json").write_text('{"extra_ids": 0}')
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    texts = iter([r["text"] for r in (*RECORDS, UNSPACED[0])] + ["**"])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_prefix=tmp_path / "spiece", vocab_size=80, hard_vocab_limit=False, **ids
    )
    model, processor = new_model(UNSPACED[:1], architecture="xgear", backbone=str(tmp_path), lora_rank=0)
    assert torch.equal(model.output_layer.words.weight, weights["lm_head.weight"])
    batch = processor(UNSPACED[:1])
    output = {"sequences": batch["labels"], "token_scores": torch.zeros(batch["labels"].shape)}
    assert spans_of(processor.decode(output, UNSPACED[:1])) == spans_of(UNSPACED[:1])
    with pytest.raises(LampeaeError, match="only a loss"):
        processor.decode(model(**batch), UNSPACED[:1])


def test_fine_tuning_adds_scripts(trained):
    assert new_model(UNSPACED[:1], model=str(trained))[0].config.scripts == ["Han", "Latin"]
