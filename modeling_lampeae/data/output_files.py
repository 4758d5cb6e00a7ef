"""Writing files so that none is ever left half done, and no input is written over."""

import gzip
import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from .errors import LampeaeError, writing

# In JSON, backslashreplace writes half a surrogate pair as the escape that it was read from.
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": "\n"}
GZIP_LEVEL = 6
_SCRATCH = ".partial-"
STANDARD_OUTPUT = "standard output"


@contextmanager
def output_file(path: str | None, *inputs: str | None) -> Iterator[IO[str]]:
    """Open `output_bytes` as UTF-8 text."""
    with output_bytes(path, *inputs) as file:
        if path is None or path == "-":
            sys.stdout.reconfigure(**_TEXT)  # type: ignore[union-attr]
            yield sys.stdout
        else:
            with io.TextIOWrapper(file, **_TEXT) as stream:
                yield stream


@contextmanager
def output_bytes(path: str | None, *inputs: str | None) -> Iterator[Any]:
    """Open a file that takes its name only once it is complete, and is gzipped if that name ends in .gz.

    Args:
        path: None or "-" is standard output.
        inputs: files that it may not be. "-" is standard input.
    """
    check_not_input(path, *inputs)
    if path is None or path == "-":
        with writing(STANDARD_OUTPUT):
            yield sys.stdout.buffer
        return
    with ExitStack() as stack:
        target = scratch = Path(path)
        if is_replaceable(path):
            target = target.resolve()
            scratch = stack.enter_context(staged(target.parent)) / target.name
        stack.enter_context(writing(path))
        file = stack.enter_context(open(scratch, "wb"))
        if target.is_file():
            shutil.copymode(target, scratch)
        yield stack.enter_context(gzip.open(file, "wb", GZIP_LEVEL)) if is_gzipped(path) else file


def check_not_input(path: str | None, *inputs: str | None) -> None:
    """Refuse an output that is one of `inputs` under any name. The arguments are those of `output_bytes`."""
    written = _identity(path or "-", sys.stdout)
    if written and any(written == _identity(name, sys.stdin) for name in inputs if name):
        raise LampeaeError(f"{path or STANDARD_OUTPUT} is the input file, or one of them; choose another output")


def is_replaceable(path: str) -> bool:
    """Whether a finished file can take this name. A pipe or a device must be written to instead."""
    return os.path.isfile(path) or not os.path.exists(path)


def is_gzipped(path: str) -> bool:
    return path.lower().endswith(".gz")


def encoded(text: str) -> bytes:
    """Return the bytes that `output_file` would write."""
    return text.encode(_TEXT["encoding"], _TEXT["errors"])


def _identity(path: str, standard: IO[str]) -> tuple[int, int] | None:
    """Return what is the same for every name of a regular file, or None if there is no such file."""
    with suppress(OSError, ValueError):
        status = os.stat(standard.fileno() if path == "-" else path)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


@contextmanager
def staged(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch folder whose contents move into `folder` if the block succeeds."""
    os.makedirs(folder, exist_ok=True)
    with writing(folder), tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch:
        yield Path(scratch)
        # A folder without config.json is no model, so that file goes last.
        files = (file.relative_to(scratch) for file in Path(scratch).rglob("*") if file.is_file())
        for file in sorted(files, key=lambda file: (file.name == "config.json", -len(file.parts))):
            Path(folder, file).parent.mkdir(parents=True, exist_ok=True)
            os.replace(Path(scratch, file), Path(folder, file))


def remove_scratch(folder: Path) -> None:
    """Remove what `staged` left in `folder` when its process was killed."""
    for scratch in folder.glob(f"{_SCRATCH}*"):
        shutil.rmtree(scratch)
