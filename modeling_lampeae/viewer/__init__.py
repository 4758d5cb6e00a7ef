"""Records as a web page, for a file, a notebook or the demo. Only `demo` and `server` need Gradio; none needs torch."""

import base64
import hashlib
import html
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template

from ..data.records import Record
from .content import page_content

# The page reports its height when asked. If a notebook strips this handler, the frame keeps its first height.
_FIT = (
    "window.addEventListener('message', (message) => { if (message.source === this.contentWindow)"
    " this.style.height = Number(message.data) + 'px'; });"
    " this.contentWindow.postMessage('height', '*');"
)


@dataclass(frozen=True)
class View:
    """A self-contained page, which a notebook shows in a frame of its own."""

    html: str = field(repr=False)

    def frame(self, max_height: str = "none") -> str:
        """Return an `<iframe>` that holds the page and grows with it, up to `max_height` in CSS."""
        return (
            f'<iframe title="Events" sandbox="allow-scripts" onload="{_FIT}" '
            f'style="width: 100%; height: 480px; max-height: {html.escape(max_height)}; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def _repr_html_(self) -> str:
        return self.frame("800px")


def view(records: Record | Iterable[Record], gold: Record | Iterable[Record] | None = None) -> View:
    """Show records with their triggers and arguments highlighted. A bad record or event is shown with its error.

    Args:
        gold: labelled records with the same ids. Each trigger and argument is then marked as correct, spurious or
            missed, as the strict protocol counts it.
    """
    data = json.dumps(page_content(records, gold), ensure_ascii=False, separators=(",", ":"))
    # With "<" escaped, no text can end the script element. Half a surrogate pair becomes a JSON escape too.
    data = data.replace("<", "\\u003c").encode(errors="backslashreplace").decode()
    script = "".join(map(_asset, ("search.js", "passage.js", "page.js")))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = Template(_asset("page.html"))
    return View(page.substitute(style=_asset("page.css"), data=data, script=script, digest=digest))


def _asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text(encoding="utf-8")
