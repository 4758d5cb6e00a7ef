"""The generated model card. It is made from the config alone, so it can hold no training text, and it names no path."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ..data.output_files import staged
from .interfaces import ModelConfig
from .remote_code import MIN_TRANSFORMERS, TASK

_BEGIN, _END = "<!-- lampeae: generated from here; edit outside -->", "<!-- lampeae: generated up to here -->"
_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?)^---\r?\n", re.DOTALL | re.MULTILINE)
_TITLES = {"arg_i": "Arg-I", "arg_c": "Arg-C", "trig_i": "Trig-I", "trig_c": "Trig-C", "not_asserted": "Not asserted"}
# The Hub refuses a card whose dataset type does not look like this.
_HUB_ID = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)
_BUNDLED = {"bundled": "lampeae's bundled model", "wikievents": "lampeae's bundled WikiEvents model"}


def model_card(config: ModelConfig, name: str = ".", existing: str | None = None, tags: Iterable[str] = ()) -> str:
    """Return the README of a model whose snippet loads it as `name`.

    Of an `existing` card, only our metadata and the part between our marks is replaced.
    """
    metadata, before, generated, after = _split((existing or "").removeprefix("\ufeff"))
    metadata = {key: value for key, value in metadata.items() if key not in ("model-index", "base_model")}
    # A licence that was generated for the earlier model is replaced. One that the owner wrote is kept.
    if not metadata.get("license") or f"| Licence | `{metadata['license']}` |" in generated:
        metadata["license"] = config.license
    if not metadata["license"]:
        del metadata["license"]
    own_tags = [metadata["tags"]] if isinstance(metadata.get("tags"), str) else metadata.get("tags") or ()
    tags = list(dict.fromkeys([*own_tags, "lampeae", TASK, "event-extraction", *tags]))
    metadata.update(library_name="transformers", tags=tags, **_metadata(config, name))
    parts = [before.strip(), f"{_BEGIN}\n{_body(config, name)}{_END}", after.strip()]
    header = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)
    return f"---\n{header}---\n\n" + "\n\n".join(filter(None, parts)) + "\n"


def write_card(config: ModelConfig, folder: str | os.PathLike[str], earlier: Path | None = None) -> None:
    """Write the card into `folder`, keeping what its owner added to the README there, or to that in `earlier`."""
    old = Path(earlier or folder, "README.md")
    # The owner's text keeps its bytes, whatever its encoding.
    existing = old.read_text("utf-8", "surrogateescape") if old.is_file() else None
    with staged(folder) as scratch:
        (scratch / "README.md").write_text(model_card(config, existing=existing), "utf-8", "surrogateescape")


def is_local(name: str | None) -> bool:
    """Whether a config's name for a base model is a folder, which is always stored as an absolute path."""
    return name is not None and os.path.isabs(name)


def source_name(name: str | None, revision: str | None = None) -> str:
    """Name a base model without giving away a local path."""
    if name is None or is_local(name):
        return "a local model"
    return f"`{name}`" + (f" at `{revision}`" if revision else "")


def _split(card: str) -> tuple[dict[str, Any], str, str, str]:
    """Return a README's metadata, and its text before, in and after our part. What cannot be parsed is text."""
    metadata: dict[str, Any] = {}
    with suppress(yaml.YAMLError):
        if (front := _FRONT_MATTER.match(card)) and isinstance(parsed := yaml.safe_load(front[1]) or {}, dict):
            metadata, card = parsed, card[front.end() :]
    before, begin, rest = card.rpartition(_BEGIN)
    generated, end, after = rest.partition(_END)
    return (metadata, before, generated, after) if begin and end else (metadata, card, "", "")


def _metadata(config: ModelConfig, name: str) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    base = config.backbone_name if config.started_from in (None, *_BUNDLED) else config.started_from
    if base and not is_local(base):
        metadata["base_model"] = base
    facts = config.provenance or {}
    if results := _results(facts):
        title = " ".join(str(facts["dataset"]).split()) or "unnamed"
        words = re.findall(r"[a-z0-9]+", title.lower())
        kind = title if _HUB_ID.fullmatch(title) else "-".join(words) or "unnamed"
        result = {
            "task": {"type": TASK},
            "dataset": {"name": title, "type": kind, "split": "validation"},
            "metrics": [{"type": "f1", "name": metric, "value": value} for metric, value in results.items()],
        }
        metadata["model-index"] = [{"name": name.rpartition("/")[2].strip(".") or "lampeae", "results": [result]}]
    return metadata


def _results(facts: dict[str, Any]) -> dict[str, float]:
    scores = facts.get("dev") or {}
    return {f"{_TITLES[key]} ({facts['protocol']})": round(100 * scores[key], 1) for key in _TITLES if key in scores}


def _body(config: ModelConfig, name: str) -> str:
    summary = "Given a text, a trigger and its event type, this model finds the event's arguments and their roles."
    summary += " In plain text it finds the triggers too." * config.finds_triggers
    summary += " You can give it your own event types and roles, with no training." * config.takes_schema
    summary += " It tells whether each event is asserted, negated or hypothetical." * config.judges_factuality
    sections = {
        "Use": _use(config, name),
        "Training": _training(config),
        "Limits": _bullets(_limits(config)),
        "Credits": _bullets(" ".join(credit.split()) for credit in config.credits or ()),
        "Schema": _schema(config),
    }
    body = "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items() if text)
    return f"# {config.title} for event argument extraction\n\n{summary}\n{body}"


def _use(config: ModelConfig, name: str) -> str:
    if config.takes_schema:
        how = "Give it the event types and roles that you want, or leave `schema` out to use those below."
        calls = [
            'schema = {"Layoff": ["Employer", "Employees", "Time"]}',
            'print(extractor("The mill <t>dismissed</t> 200 workers on Monday.", event_type="Layoff", schema=schema))',
        ]
        calls += [
            'print(extractor("The mill dismissed 200 workers on Monday.", schema=schema))'
        ] * config.finds_triggers
    else:
        how = "Mark a trigger in your own text, and name its type from the schema below."
        types = config.build_schema().types
        example = max(types, key=lambda event_type: len(event_type.roles)).name if types else ""
        calls = [f'print(extractor("Something <t>happened</t> here.", event_type={example!r}))']
        calls += ['print(extractor("Something happened here."))'] * config.finds_triggers
    lines = [
        f"It needs torch, scipy, and transformers {MIN_TRANSFORMERS} or later. {how}\n",
        "```python\nfrom transformers import pipeline\n",
        f'extractor = pipeline("{TASK}", model="{name}", trust_remote_code=True)',
    ]
    return "\n".join([*lines, *calls, "```"])


def _training(config: ModelConfig) -> str:
    facts, notes = config.provenance or {}, []
    rows = {"Backbone": source_name(config.backbone_name, config.backbone_revision), **config.describe()}
    if config.license:
        rows["Licence"] = f"`{config.license}`"
    if config.fine_tuned or config.started_from:
        start = "another lampeae model" if config.started_from is None else source_name(config.started_from)
        terms = (
            f"This model's licence is `{config.license}`" if config.license else "This model's config states no licence"
        )
        notes.append(f"It was fine-tuned from {_BUNDLED.get(str(config.started_from), start)}. {terms}.")
    if config.scripts:
        rows["Scripts of the training text"] = ", ".join(config.scripts)
    if facts:
        rows |= {
            "Training data": f"{_cell(str(facts['dataset']))}, {facts['events']:,} events",
            "Method": f"LoRA of rank {facts['lora_rank']}" if facts["lora_rank"] else "full fine-tuning",
            "Schedule": f"{facts['steps']:,} steps of {facts['batch_size']} events, seed {facts['seed']}",
            "Learning rates": f"{facts['learning_rate']:g} (backbone), {facts['head_learning_rate']:g} (head)",
            **{f"Dev {title}": str(value) for title, value in _results(facts).items()},
        }
    scored = "Arg-I and Arg-C are on gold triggers. Where settings were chosen on dev, its scores are a little high."
    notes.append(scored if facts.get("dev") else "No dev score is recorded.")
    return f"{_table(('Setting', 'Value'), rows)}\n\n{' '.join(notes)}"


def _limits(config: ModelConfig) -> list[str]:
    meaning = "calibrated on dev, and hold for text like it" if config.calibration else "not calibrated probabilities"
    limits = [
        f"It reads {config.window} subwords on each side of the trigger. An argument has at most {config.max_span}.",
        f"It keeps spans that score above {config.threshold}. Scores are {meaning}.",
        "It is less accurate on types and texts that are unlike its training data, so check a sample of its results."
        if config.takes_schema
        else "It knows only the types below, and finds at most the given number of arguments in each role.",
    ]
    if config.finds_triggers:
        known = f"the {len(config.trigger_types or ())} types that its training data has"
        types = "the types in the schema" if config.takes_schema else known
        limits.append(f"It finds triggers of {types}, and keeps those that score above {config.trigger_threshold}.")
    else:
        limits.append("It does not find triggers.")
    if not config.judges_factuality:
        limits.append("It does not tell whether an event is negated or hypothetical.")
    return limits


def _schema(config: ModelConfig) -> str:
    types = config.build_schema().types
    if config.takes_schema:
        rows = {_cell(kind.name): ", ".join(map(_cell, kind.roles)) for kind in types}
        return "It uses this schema when it is given no other.\n\n" + _table(("Event type", "Roles"), rows)
    rows = {_cell(kind.name): ", ".join(f"{_cell(role)} ({n})" for role, n in kind.slots.items()) for kind in types}
    return _table(("Event type", "Roles (slots)"), rows)


def _cell(text: str) -> str:
    """Keep a user's name for something as text in a Markdown table."""
    return re.sub(r"[\\`*_\[\]<>|]", r"\\\g<0>", " ".join(text.split()))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _table(header: tuple[str, str], rows: dict[str, str]) -> str:
    return "\n".join(f"| {left} | {right} |" for left, right in [header, ("---", "---"), *rows.items()])
