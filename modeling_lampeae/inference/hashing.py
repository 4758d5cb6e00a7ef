"""The hash by which a file's content is recognised."""

import hashlib
from pathlib import Path


def file_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
