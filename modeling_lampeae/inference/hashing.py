"""The hash by which a file's content is recognised."""

import hashlib
from functools import lru_cache
from pathlib import Path


def file_hash(file: Path) -> str:
    """Return a file's SHA-256. Resuming, Ray and ONNX all hash the model, so an unchanged file is read only once."""
    status = file.stat()
    return _hash(file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache
def _hash(file: Path, *version: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
