"""The demo's page: a text goes in, and the view of its events comes out."""

import html
import json

import gradio

from ..data.errors import LampeaeError
from . import view
from .service import LIMITS, Service

_TITLE = "Event extraction"
_MARKED = "A missile <t>killed</t> five civilians in Mosul."
_PLAIN = "Militants detonated a car bomb near a market on Monday, wounding twelve shoppers."
_FIND = ("Find the triggers", "")
_NOT_MARKED = "<t> was read as ordinary text. For it to mark a trigger, choose an event type."
_WAITING_VISITORS = 32


def build_demo(service: Service) -> gradio.Blocks:
    """Return the page, not yet launched."""
    finds_triggers, schema = service.extractor.finds_triggers, service.extractor.processor.schema
    types = sorted(event_type.name for event_type in schema.types)
    example_type = schema.find("Life.Die")

    def show(text: str | None, event_type: str | None) -> tuple[str, str]:
        try:
            if not text or text.isspace():
                raise LampeaeError("enter a text")
            record = service.extract({"text": text, "event_type": event_type} if event_type else text)
        except LampeaeError as error:
            # Gradio's own errors would leave the last result standing under the new text.
            return _message(f"Not extracted: {error}"), ""
        note = _message(_NOT_MARKED) if "<t>" in text and not event_type else ""
        return note + view(record)._repr_html_(), json.dumps(record, ensure_ascii=False, indent=2)

    # The example is about news, so a model with other types gets none.
    example = "" if example_type is None else _PLAIN if finds_triggers else _MARKED
    how = "mark one trigger as in `A missile <t>killed</t> five.` and choose its type."
    with gradio.Blocks(title=_TITLE, analytics_enabled=False) as demo:
        gradio.Markdown(f"# {_TITLE}\n{'Enter plain text, or' if finds_triggers else 'Enter a text,'} {how}")
        with gradio.Row():
            text = gradio.Textbox(
                example, label="Text", info=f"Up to {LIMITS['characters']:,} characters", lines=4, max_lines=12, scale=3
            )
            with gradio.Column(scale=1):
                event_type = gradio.Dropdown(
                    [_FIND, *types] if finds_triggers else types,
                    value=_FIND[1] if finds_triggers else example_type.name if example_type else types[0],
                    label="Event type",
                )
                button = gradio.Button("Extract", variant="primary")
        events = gradio.HTML()
        with gradio.Accordion("The record, as POST /extract returns it", open=False):
            record = gradio.Textbox(label="Record", show_label=False, interactive=False, buttons=["copy"])
        gradio.on([button.click, text.submit], show, [text, event_type], [events, record], api_visibility="private")
    return demo.queue(max_size=_WAITING_VISITORS)


def _message(text: str) -> str:
    return f'<p role="alert" style="font-weight: 600">{html.escape(text)}</p>'
