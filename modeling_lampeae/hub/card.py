"""The generated model card. It is made from the config alone, so it can hold no training text, and it names no path."""

import os
import re
from collections.abc import Iterable
from typing import Any

import yaml

from .remote_code import TASK

_BEGIN, _END = "<!-- lampeae: generated from here; edit outside -->", "<!-- lampeae: generated up to here -->"
_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?)^---\r?\n", re.DOTALL | re.MULTILINE)
_TITLES = {"arg_i": "Arg-I", "arg_c": "Arg-C", "trig_i": "Trig-I", "trig_c": "Trig-C"}


def model_card(config: Any, name: str = ".", existing: str | None = None, tags: Iterable[str] = ()) -> str:
    """Return the README of a model whose snippet loads it as `name`.

    Of an `existing` card, only our metadata and the part between our marks is replaced.
    """
    text = (existing or "").removeprefix("\ufeff")
    front = _FRONT_MATTER.match(text)
    metadata = (front and yaml.safe_load(front[1])) or {}
    before, _, rest = text[front.end() if front else 0 :].partition(_BEGIN)
    after = rest.partition(_END)[2]
    metadata = {key: value for key, value in metadata.items() if key not in ("model-index", "base_model")}
    tags = list(dict.fromkeys([*(metadata.get("tags") or ()), "lampeae", TASK, "event-extraction", *tags]))
    metadata.update(library_name="transformers", tags=tags, **_metadata(config, name))
    parts = [before.strip(), f"{_BEGIN}\n{_body(config, name)}{_END}", after.strip()]
    header = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)
    return f"---\n{header}---\n\n" + "\n\n".join(filter(None, parts)) + "\n"


def is_local(name: str | None) -> bool:
    """Whether a config's name for a base model is a folder, which is always stored as an absolute path."""
    return name is not None and os.path.isabs(name)


def _metadata(config: Any, name: str) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    if config.backbone_name and not is_local(config.backbone_name):
        metadata["base_model"] = config.backbone_name
    facts = config.provenance or {}
    if facts.get("dev"):
        dataset = {"name": facts["dataset"], "type": facts["dataset"], "split": "validation"}
        metrics = [{"type": "f1", "name": title, "value": value} for title, value in _results(facts).items()]
        result = {"task": {"type": TASK}, "dataset": dataset, "metrics": metrics}
        metadata["model-index"] = [{"name": name.rpartition("/")[2].strip(".") or "lampeae", "results": [result]}]
    return metadata


def _results(facts: dict[str, Any]) -> dict[str, float]:
    scores = facts.get("dev") or {}
    return {f"{_TITLES[key]} ({facts['protocol']})": round(100 * scores[key], 1) for key in _TITLES if key in scores}


def _body(config: Any, name: str) -> str:
    facts, schema = config.provenance, config.build_schema()
    rows = {"Backbone": source_name(config.backbone_name, config.backbone_revision), **config.describe()}
    if config.scripts:
        rows["Scripts of the training text"] = ", ".join(config.scripts)
    if facts:
        method = f"LoRA of rank {facts['lora_rank']}" if facts["lora_rank"] else "full fine-tuning"
        rows |= {
            "Training data": f"{_cell(facts['dataset'])}, {facts['events']:,} events",
            "Method": method + (", from another lampeae model" if config.fine_tuned else ""),
            "Schedule": f"{facts['steps']:,} steps of {facts['batch_size']} events, seed {facts['seed']}",
            "Learning rates": f"{facts['learning_rate']:g} (backbone), {facts['head_learning_rate']:g} (head)",
            **{f"Dev {title}": str(value) for title, value in _results(facts).items()},
        }
    scored = facts and facts.get("dev")
    roles = {_cell(t.name): ", ".join(f"{_cell(role)} ({n})" for role, n in t.slots.items()) for t in schema.types}
    example = max(schema.types, key=lambda event_type: len(event_type.slots)).name if schema.types else ""
    meaning = "calibrated on dev, and hold for text like it" if config.calibration else "not calibrated probabilities"
    also, plain, triggers = "", "", "It does not find triggers."
    if config.finds_triggers:
        also, plain = " In plain text it finds the triggers too.", '\nprint(extractor("Something happened here."))'
        triggers = (
            f"It finds triggers of the {len(config.trigger_types)} types that its training data has, and keeps those "
            f"that score above {config.trigger_threshold}. Arg-I and Arg-C above are on gold triggers."
        )
    return f"""# {config.title} for event argument extraction

Given a text, a trigger and its event type, this model finds the event's arguments and their roles.{also}

## Use

It needs torch, transformers and scipy. Mark a trigger in your own text, and name its type from the schema below.

```python
from transformers import pipeline

extractor = pipeline("{TASK}", model="{name}", trust_remote_code=True)
print(extractor("Something <t>happened</t> here.", event_type={example!r})){plain}
```

## Training

{_table(("Setting", "Value"), rows)}

{"Where settings were chosen on dev, its scores are a little high." if scored else "No dev score is recorded."}

## Limits

- It reads {config.window} subwords on each side of the trigger. An argument has at most {config.max_span}.
- It keeps spans that score above {config.threshold}. Scores are {meaning}.
- It knows only the types below, and finds at most the given number of arguments in each role.
- {triggers}
- It does not tell whether an event is negated or hypothetical.

## Schema

{_table(("Event type", "Roles (slots)"), roles)}
"""


def source_name(name: str | None, revision: str | None) -> str:
    """Name a base model without giving away a local path."""
    if name is None or is_local(name):
        return "a local model"
    return f"`{name}`" + (f" at `{revision}`" if revision else "")


def _cell(text: str) -> str:
    """Keep a user's name for something as text in a Markdown table."""
    return re.sub(r"[\\`*_\[\]<>|]", r"\\\g<0>", " ".join(text.split()))


def _table(header: tuple[str, str], rows: dict[str, str]) -> str:
    return "\n".join(f"| {left} | {right} |" for left, right in [header, ("---", "---"), *rows.items()])
