"""The `lampeae` command. Each subcommand is a module with `add_arguments` and `run`, which imports what is slow."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..data.errors import LampeaeError, writing
from ..data.output_files import STANDARD_OUTPUT

COMMANDS = ("extract", "train", "evaluate", "convert", "inspect", "view", "serve", "push", "gather")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 if the input had a fault, or 2 if the command line had one."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a file or a pipe in a code page, such as cp1252, that lacks most characters.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="lampeae", description="Find who did what to whom, where and with what.")
    parser.add_argument("--version", action="version", version=f"lampeae {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f".{name}", __name__)
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False, add_help=name != "train"
        )
        command.set_defaults(run=module.run, parser=command)
        module.add_arguments(command)
    args, extra = parser.parse_known_args(argv)
    if extra and args.command != "train":
        args.parser.error(f"unrecognized arguments: {' '.join(extra)}")
    args.extra = extra

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Taking torch and transformers apart, object by object, would add a second to every run.
    atexit.register(gc.freeze)
    handler = logging.StreamHandler(sys.stderr)
    logger = logging.getLogger("modeling_lampeae")
    logger.addHandler(handler)
    try:
        status = args.run(args)
        with writing(STANDARD_OUTPUT):
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        _discard_output()
        return 141
    except (LampeaeError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
            if error.filename == STANDARD_OUTPUT:
                _discard_output()
        print(f"lampeae {args.command}: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)


def _discard_output() -> None:
    """Keep Python from trying to write standard output again, and failing again, as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
