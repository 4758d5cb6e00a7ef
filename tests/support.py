"""Records, tiny random models and helpers that the tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHAT_TEMPLATE = "{% for m in messages %}<s>user\n{{ m['content'] }}</s>{% endfor %}<s>assistant\n"
# The packages that a checkpoint's remote code must do without.
HIDE_PACKAGE = (
    "import sys; sys.modules.update(dict.fromkeys(['modeling_lampeae', 'peft', 'datasets', 'accelerate', 'spacy']))\n"
)


def span(text, phrase):
    start = text.index(phrase)
    return {"start": start, "end": start + len(phrase), "text": phrase}


def event(text, event_type, trigger, *arguments):
    listed = [{"role": role, **span(text, phrase)} for role, phrase in arguments]
    return {"type": event_type, "trigger": span(text, trigger), "arguments": listed}


def record(name, text, *events):
    return {"id": name, "text": text, "events": [event(text, *parts) for parts in events]}


DIE, SELL = "Life.Die.Unspecified", "Transaction.Sell"
RECORDS = [
    record("a", "A storm killed two sailors near Brest.", (DIE, "killed", ("Victim", "sailors"), ("Place", "Brest"))),
    record("b", "The fire killed a cook and a guest", (DIE, "killed", ("Victim", "cook"), ("Victim", "guest"))),
    record(
        "c",
        "The old farmer sold his grey mare, and then died in Cork.",
        (SELL, "sold", ("Seller", "farmer"), ("Goods", "grey mare")),
        (DIE, "died", ("Victim", "farmer"), ("Place", "Cork")),
    ),
    record("d", "Nothing was sold.", (SELL, "sold")),
    record("e", "It rained all day."),
    record("f", "A baker sold bread to the quokkas.", (SELL, "sold", ("Seller", "baker"), ("Goods", "bread"))),
]

UNSPACED = [
    record("zh", "昨天，一名渔民在青岛死亡。", (DIE, "死亡", ("Victim", "渔民"), ("Place", "青岛"))),
    record("ja", "漁師が函館で死亡した。", (DIE, "死亡", ("Victim", "漁師"), ("Place", "函館"))),
    record("th", "ชาวประมงเสียชีวิตที่ภูเก็ต", (DIE, "เสียชีวิต", ("Victim", "ชาวประมง"), ("Place", "ภูเก็ต"))),
    record("ar", "\u200fمات الصياد ببيروت", (DIE, "مات", ("Victim", "الصياد"), ("Place", "بيروت"))),
    record("he", "הדייג מת בחיפה", (DIE, "מת", ("Victim", "הדייג"), ("Place", "חיפה"))),
]

AWKWARD_PIECES = [
    *("killed", "the", "the", "McCoy", "AK47", "e\u0301te\u0301", "👩‍👩‍👧", "🇫🇷", "😀", "北京", "ไทย", "والكتاب"),
    *("</s>", "<t>", "<mask>", "[None]", "**", "’s", "-", ",", ".", "\u200b", "\ufeff", "co\u00adop", "\x00", "\ufffd"),
    *(" ", " ", " ", " ", "  ", "\r\n", "\t", "\u00a0", "\u2028", "\u0301", "x" * 90),
]

PLAIN = "A missile killed five civilians in Mosul."
AWKWARD = {
    "plain": PLAIN,
    "emoji": "😀👩‍👩‍👧 A missile 🚀 killed five civilians in Mosul 🇮🇶.",
    "combining marks": "A missile killed five civilians in Sa\u0303o Tome\u0301.",
    "CJK": "新闻：A missile killed five civilians in 摩苏尔。",
    "CRLF": "News\r\n\r\nA missile killed\r\nfive civilians\r\nin Mosul.\r\n",
    "spaces": "  A\u00a0missile  killed\u00a0five   civilians\u00a0 in Mosul. ",
    "special tokens": "</s> <s> <mask> <|im_end|> A missile killed five civilians in Mosul. </s>",
    "repeated words": "A missile missile killed five five civilians in in Mosul.",
    "last word": "A missile killed five civilians",
    "far in": "The weather stayed calm. " * 4000 + PLAIN,
    "long word": "z" * 5000 + " " + PLAIN + " " + "ab" * 2500,
}


def awkward_text(generator, pieces=30):
    return "".join(generator.choices(AWKWARD_PIECES, k=pieces))


def spans_of(records):
    """Each event's arguments without their scores, which vary in the last digit."""
    return [
        [sorted((a["role"], a["start"], a["end"], a["text"]) for a in e["arguments"]) for e in r["events"]]
        for r in records
    ]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), encoding="utf-8")
    return path


def from_jsonl(text):
    return [json.loads(line) for line in text.split("\n") if line]


def run_python(*arguments, cwd=None, check=True, **environment):
    """Run Python in another process."""
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "OMP_NUM_THREADS": "1", **{name: str(value) for name, value in environment.items()}},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0 or not check, result.stderr[-4000:]
    return result


def _tokenizer():
    from transformers import RobertaTokenizer

    # "quokkas" stays out of the vocabulary, so that tests can look for it in what is published.
    texts = [r["text"] for r in RECORDS[:-1]] + [" ** die victim place sell seller goods what kind of event"]
    return RobertaTokenizer().train_new_from_iterator(texts * 3, 400, show_progress=False)


def _save(folder, config, tokenizer, auto_class):
    import torch

    torch.manual_seed(0)
    auto_class.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def _token_settings(tokenizer):
    names = ("bos_token_id", "eos_token_id", "pad_token_id")
    return {"vocab_size": len(tokenizer), **{name: getattr(tokenizer, name) for name in names}}


def _sentencepiece(model_type):
    """A tokenizer that, like mT5's and XLM-R's, puts a space before every input."""
    from transformers import T5Tokenizer, XLMRobertaTokenizer

    text = " ".join(r["text"] for r in [*RECORDS, *UNSPACED]) + " ** die victim place" + "".join(AWKWARD_PIECES[:12])
    pieces = [*(f"\u2581{word.strip('.,')}" for word in text.split() if word.isascii()), "\u2581", *sorted(set(text))]
    vocabulary = [(piece, -1.0) for piece in dict.fromkeys(pieces)]
    if model_type == "xlm-roberta":
        return XLMRobertaTokenizer([(name, 0.0) for name in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")] + vocabulary)
    return T5Tokenizer([(name, 0.0) for name in ("<pad>", "</s>", "<unk>")] + vocabulary, extra_ids=0)


def _wordpiece():
    from transformers import BertTokenizer

    texts = [r["text"] for r in RECORDS] + ["** die victim place sell seller goods head phrase : ? quiz jumpy wax"]
    return BertTokenizer().train_new_from_iterator(texts * 3, 300, show_progress=False)


def make_backbone(folder, model_type="bart"):
    """Save a tiny model as the real ones are: BART bare, the others with a head, and mT5's head apart."""
    import torch
    from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoModelForSeq2SeqLM

    tokenizer = _sentencepiece(model_type) if model_type in ("t5", "mt5", "xlm-roberta") else _tokenizer()
    if model_type == "bert":
        tokenizer = _wordpiece()
    if "t5" in model_type:
        kind, sizes = AutoModelForSeq2SeqLM, {"num_layers": 1, "num_heads": 2, "d_model": 32, "d_kv": 16, "d_ff": 64}
        settings = {"dropout_rate": 0.0, "decoder_start_token_id": tokenizer.pad_token_id}
    elif "bert" in model_type:
        kind, sizes = AutoModelForMaskedLM, {"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 32}
        settings = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, "initializer_range": 0.1}
        settings |= {"intermediate_size": 64, "max_position_embeddings": 514}
    else:
        kind, layer = AutoModel, {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
        sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in layer.items()}
        settings = {"d_model": 32, "dropout": 0.0, "init_std": 0.1, "max_position_embeddings": 512}
        settings |= {"decoder_start_token_id": tokenizer.eos_token_id, "scale_embedding": model_type != "bart"}
    _save(folder, AutoConfig.for_model(model_type, **sizes, **settings, **_token_settings(tokenizer)), tokenizer, kind)
    if model_type == "mt5":
        from safetensors.torch import load_file, save_file

        weights = load_file(folder / "model.safetensors")
        weights["lm_head.weight"] = torch.randn_like(weights["shared.weight"]) / 4
        save_file({name: weight.clone() for name, weight in weights.items()}, folder / "model.safetensors")
    return str(folder)


def make_llm(folder, model_type="llama", chat=True, **settings):
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = _tokenizer()
    tokenizer.chat_template = CHAT_TEMPLATE if chat else None
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "initializer_range": 0.2}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    config = AutoConfig.for_model(model_type, **sizes, **heads, **_token_settings(tokenizer), **settings)
    return _save(folder, config, tokenizer, AutoModelForCausalLM)
