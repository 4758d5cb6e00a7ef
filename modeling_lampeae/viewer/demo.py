"""The demo's page: a text and a schema go in, and the view of the events comes out."""

import html
import json
from functools import partial
from typing import Any

import gradio

from ..data.errors import LampeaeError
from . import view
from .examples import EXAMPLES
from .limits import LIMITS
from .options import read_schema
from .service import Service

CSS = "#schema textarea { font-family: var(--font-mono); font-size: 13px; }"
_TITLE = "Event extraction"
_MARKED = "A missile <t>killed</t> five civilians in Mosul."
_PLAIN = "Militants detonated a car bomb near a market on Monday, wounding twelve shoppers."
_FIND = "Find the triggers"
_SCHEMA_HINT = "Acquisition: [Buyer, Company bought, Price]\nLayoff: [Employer, Employees, Time]"
_SPANS = [("Whole phrases", "phrase"), ("Head words", "head")]
_FAILED = "Not extracted: the server could not take this request."
_WAITING_VISITORS = 32


def build_demo(service: Service) -> gradio.Blocks:
    """Return the page, not yet launched. It needs `CSS`."""
    extractor = service.extractor
    finds_triggers, takes_schema, own = extractor.finds_triggers, extractor.takes_schema, extractor.processor.schema
    own_types = sorted(event_type.name for event_type in own.types)
    # The first text is about news, so a model with other types starts with none.
    first_type = own.find("Life.Die")
    first_text = "" if first_type is None else _PLAIN if finds_triggers else _MARKED
    default_type = _FIND if finds_triggers else first_type.name if first_type else own_types[0]

    # Only a model that was trained on both kinds of span offers the choice.
    config = extractor.processor.config
    own_spans = config.spans if len(getattr(config, "learnt_spans", None) or ()) > 1 else None

    def choices(types: list[str]) -> list[str]:
        return [_FIND, *types] if finds_triggers else types

    def offer_types(schema: str | None) -> Any:
        try:
            return gradio.update(choices=choices([*map(str, read_schema(schema) or own_types)]))
        except LampeaeError:
            # It is reported if it is still there when the text is extracted.
            return gradio.skip()

    how = "mark one trigger as in `A missile <t>killed</t> five.` and choose its type."
    with gradio.Blocks(title=_TITLE, analytics_enabled=False) as demo:
        gradio.Markdown(f"# {_TITLE}\n{'Enter plain text, or' if finds_triggers else 'Enter a text,'} {how}")
        with gradio.Row(visible=takes_schema and finds_triggers):
            examples = {name: gradio.Button(f"Try: {name}", size="sm", min_width=120) for name in EXAMPLES}
        with gradio.Row(equal_height=True):
            text = gradio.Textbox(
                first_text, label="Text", info=f"Up to {LIMITS['characters']:,} characters", lines=5, max_lines=24
            )
            schema = gradio.Textbox(
                label="Schema",
                info="Event types and their roles, in YAML. Leave it empty for the model's own",
                placeholder=_SCHEMA_HINT,
                lines=5,
                max_lines=24,
                min_width=300,
                visible=takes_schema,
                elem_id="schema",
            )
        with gradio.Row():
            # Without a custom value, a name that was typed but not picked from the list would be dropped in silence.
            event_type = gradio.Dropdown(
                choices(own_types), value=default_type, label="Event type", allow_custom_value=True
            )
            spans = gradio.Radio(_SPANS, value=own_spans, label="Spans", min_width=300, visible=own_spans is not None)
        button = gradio.Button("Extract", variant="primary")
        events = gradio.HTML(padding=False)
        with gradio.Accordion("The record, as POST /extract returns it", open=False):
            record = gradio.Textbox(label="Record", show_label=False, interactive=False, buttons=["copy"])

        inputs, result, private = [text, event_type, schema, spans], [events, record], {"api_visibility": "private"}
        starts = [gradio.on([button.click, text.submit, schema.submit], None, None, result, js=_setting("", ""))]
        for name, example in examples.items():
            filled = _setting(*EXAMPLES[name], _FIND, "", "")
            starts.append(example.click(None, None, [text, schema, event_type, *result], js=filled))
        # The browser clears the result itself, so that none is left under a new text, whatever becomes of the request.
        for start in starts:
            shown = start.then(partial(_show, service), inputs, result, scroll_to_output=True, **private)
            shown.failure(None, None, events, js=_setting(_message(_FAILED)))
        schema.change(offer_types, schema, event_type, trigger_mode="always_last", show_progress="hidden", **private)
    return demo.queue(max_size=_WAITING_VISITORS)


def _show(
    service: Service, text: str | None, event_type: str | None, schema: str | None, spans: str | None
) -> tuple[str, str]:
    """Return the result as HTML, and the record as JSON."""
    request = {"text": text, "schema": schema, "spans": spans}
    if (event_type or "").strip().casefold() not in ("", _FIND.casefold()):
        request["event_type"] = event_type
    try:
        if not text or text.isspace():
            raise LampeaeError("enter a text")
        record = service.extract(request)
    except LampeaeError as error:
        return _message(f"Not extracted: {error}"), ""
    warnings = "".join(map(_message, record.get("warnings", ())))
    return warnings + view({**record, "id": ""}).frame(), json.dumps(record, ensure_ascii=False, indent=2)


def _setting(*values: str) -> str:
    """Return JavaScript that gives `values` to an event's outputs."""
    return f"() => {json.dumps(values)}"


def _message(text: str) -> str:
    return f'<p role="alert" style="font-weight: 600; overflow-wrap: anywhere">{html.escape(text)}</p>'
