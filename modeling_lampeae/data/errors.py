"""The error that names a fault in a user's input, and its sources."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from json import JSONDecodeError


class LampeaeError(ValueError):
    """A problem that the user can put right. The command line prints it without a traceback."""


class FetchError(OSError):
    """A model or dataset that cannot be had. It is no fault of any one record, so it is never marked on one."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any `LampeaeError` raised inside."""
    try:
        yield
    except LampeaeError as error:
        raise LampeaeError(f"{place}: {error}") from None


@contextmanager
def fetching(what: str, name: str) -> Iterator[None]:
    """Turn the many ways in which loading from the Hub fails into one error that names it."""
    try:
        yield
    except LampeaeError, FetchError:
        raise
    except Exception as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        if isinstance(error, JSONDecodeError) and error.doc.lstrip().startswith("<"):
            cause = "a web page came back instead of the data, as from a proxy or a sign-in page"
        raise FetchError(
            f"cannot load {what} {name!r}. It must be a local folder, or be on the Hub and cached or within "
            f"reach. Cause: {cause}"
        ) from error


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Name `path` if the disk fills up. Python does not say which file it was writing, nor does safetensors."""
    try:
        yield
    except Exception as error:
        is_vague = not isinstance(error, LampeaeError | FetchError) and not getattr(error, "filename", None)
        for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            if is_vague and os.strerror(code) in str(error):
                raise OSError(code, os.strerror(code), str(path)) from error
        raise


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Say how to install an optional `extra`, if one of its `modules` is missing. `purpose` is what needs it."""
    if not all(map(find_spec, modules)):
        raise LampeaeError(f'{purpose} needs the {extra} extra. In the clone of lampeae, run: pip install ".[{extra}]"')


def check_mode(errors: str) -> None:
    """Refuse a misspelt `errors` argument."""
    if errors not in ("raise", "mark"):
        raise LampeaeError(f"errors must be 'raise' or 'mark', not {errors!r}")
