"""What a file's name says about its format."""

import os

from ..data.errors import LampeaeError

TABLE_FORMATS = ("csv", "tsv", "xlsx")
FILE_FORMATS = ("json", "text", *TABLE_FORMATS, "parquet")
_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".jsonlines", ".ndjson"), "json"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".txt": "text",
    ".parquet": "parquet",
}
_UNSUPPORTED = {
    **dict.fromkeys((".xls", ".xlsm", ".ods", ".numbers"), "use .xlsx, or CSV in UTF-8"),
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pdf"), "use plain text in UTF-8"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"), "use the unpacked files, or gzip"),
}


def split_name(path: str) -> tuple[str, str]:
    """Return a path without its extension, and the extension in lower case. A last .gz is part of neither."""
    stem, extension = os.path.splitext(path[:-3] if path.lower().endswith(".gz") else path)
    return stem, extension.lower()


def format_of(path: str) -> str | None:
    """Return which of `FILE_FORMATS` the extension names, if any."""
    return _FORMATS.get(split_name(path)[1])


def check_supported(path: str) -> None:
    """Refuse a well-known kind of file that is neither read nor written."""
    extension = split_name(path)[1]
    if extension in _UNSUPPORTED:
        raise LampeaeError(f"{path}: {extension} files are not supported; {_UNSUPPORTED[extension]}")
