"""Serve a demo page and an HTTP API."""

import argparse
import sys
import threading

from ..data.errors import require_extra
from .common import add_model_options, load_extractor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a folder or Hub id; by default the bundled model")
    parser.add_argument("--port", type=int, help="by default the first free one from 7860")
    parser.add_argument(
        "--host", help="by default 127.0.0.1, this machine only; 0.0.0.0 lets in anyone who can reach it"
    )
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.port is not None and not 0 < args.port < 65536:
        args.parser.error("--port must be from 1 to 65535")
    require_extra("demo", "the demo", "gradio")

    from ..viewer.server import LOOPBACK, launch

    host, extractor = args.host or LOOPBACK, load_extractor(args)
    try:
        demo = launch(extractor, host, args.port)
    except OSError as error:
        where = host if args.port is None else f"{host}:{args.port}"
        raise OSError(f"cannot listen on {where}; choose another --port or --host") from error
    try:
        print(f"Serving {demo.local_url} and POST {demo.local_url}extract. Ctrl+C stops it", file=sys.stderr)
        threading.Event().wait()
    finally:
        demo.close(verbose=False)
    return 0
