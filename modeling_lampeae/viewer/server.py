"""The demo's server: `POST /extract`, beside as little of Gradio as the page needs."""

import json
import logging
from functools import partial
from typing import Any

import gradio
from fastapi import Depends, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..data.errors import LampeaeError
from ..formats.jsonl import to_line
from .demo import CSS, build_demo
from .limits import LIMITS, MAX_BYTES, TooLargeError
from .service import Service

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
_LOCAL_NAMES = [LOOPBACK, "localhost"]
_GRADIO_API = "/gradio_api/"
_PAGE_ROUTES = ("queue/join", "queue/data", "heartbeat/", "info", "app_id", "startup-events")
_TOO_LARGE = (
    f"the request is larger than {MAX_BYTES:,} bytes; it may hold up to {LIMITS['characters']:,} characters of text"
)


def launch(extractor: Any, host: str = LOOPBACK, port: int | None = None) -> gradio.Blocks:
    """Start serving in the background. The result has `local_url`, `block_thread()` to wait, and `close()`.

    Args:
        port: by default the first free one from 7860.
    """
    service = Service(extractor)
    middleware = [Middleware(_BodyReader)]
    if host in _LOCAL_NAMES:
        # Otherwise a web site could reach the model by pointing its own name at this machine.
        middleware.append(Middleware(TrustedHostMiddleware, allowed_hosts=_LOCAL_NAMES))
    demo = build_demo(service)
    # Gradio's own fonts come from another host.
    theme = gradio.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    theme.set(block_info_text_color="*neutral_600")
    # Each of these is given, so that no GRADIO_* variable that was meant for another app opens this one up.
    demo.launch(
        server_name=host,
        server_port=port,
        share=False,
        ssr_mode=False,
        mcp_server=False,
        pwa=False,
        run_history=False,
        enable_monitoring=False,
        footer_links=[],
        inline=False,
        quiet=True,
        prevent_thread_lock=True,
        css=CSS,
        theme=theme,
        app_kwargs={
            "routes": [Route("/extract", partial(_extract, service), methods=["POST"])],
            "middleware": middleware,
            "dependencies": [Depends(_refuse_files)],
        },
    )
    return demo


class _BodyReader:
    """Reads the body of each POST before its route does, so that all routes treat a large or unfinished one alike."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        try:
            unread = [{"type": "http.request", "body": await _read_body(Request(scope, receive))}]
        except TooLargeError as error:
            return await _reply({"error": str(error)}, 413)(scope, receive, send)
        except ClientDisconnect:
            return logger.warning("A client disconnected before it had sent its whole request")

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)


async def _read_body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise TooLargeError(_TOO_LARGE)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            raise TooLargeError(_TOO_LARGE)
    return bytes(body)


async def _extract(service: Service, request: Request) -> Response:
    # A browser lets other sites send forms and plain text here, but not JSON.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return _reply({"error": "send JSON, with the header 'Content-Type: application/json'"}, 415)
    try:
        body = json.loads(await request.body())
    except (ValueError, RecursionError) as error:
        return _reply({"error": f"the body must be one JSON value: {error}"}, 400)
    try:
        return _reply(await run_in_threadpool(service.extract, body), 200)
    except LampeaeError as error:
        return _reply({"error": str(error)}, 413 if isinstance(error, TooLargeError) else 400)
    except Exception:
        logger.exception("A request failed")
        return _reply({"error": "the extraction failed; the server's log has the cause"}, 500)


def _reply(value: Any, status: int) -> Response:
    return Response(to_line(value).encode(errors="backslashreplace"), status, media_type="application/json")


async def _refuse_files(request: Request) -> None:
    """Gradio takes uploads, serves files, and fetches any input that looks like one. The page sends only strings."""
    _, is_api, route = request.scope["path"].partition(_GRADIO_API)
    if is_api and not route.startswith(_PAGE_ROUTES):
        raise HTTPException(404)
    if request.method == "POST":
        try:
            plain = all(value is None or isinstance(value, str) for value in (await request.json())["data"])
        except ValueError, KeyError, TypeError:
            plain = False
        if not plain:
            raise HTTPException(400, "the page's inputs are strings; the API is POST /extract")
