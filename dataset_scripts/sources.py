"""Getting hold of a corpus's files: from its release, or from the user's copy."""

import http.client
import shutil
import socket
import sys
import tarfile
import zlib
from codecs import BOM_UTF8
from pathlib import Path
from urllib.request import urlretrieve

from corpus import Corpus

from modeling_lampeae import LampeaeError
from modeling_lampeae.data.errors import writing

_TIMEOUT = 60
_ADVICE = "Try again, or fetch the corpus yourself and pass --data-dir"


def download(corpus: Corpus, url: str | None, folder: Path) -> Path:
    """Fetch the release at `url` into `folder`, and return it."""
    if url is None:
        raise LampeaeError("it cannot be downloaded; pass your own copy as --data-dir")
    folder.mkdir()
    names = [choices[0] for choices in corpus.files.values()]
    if not url.endswith(".tar.gz"):
        for name in names:
            _fetch(f"{url.rstrip('/')}/{name}", folder / name)
        return folder
    _fetch(url, folder / "archive")
    try:
        with tarfile.open(folder / "archive") as archive:
            for member in archive:
                path = Path(member.name)
                # Only the data files are taken, under names of ours, so the archive cannot write anywhere else.
                if member.isfile() and path.name in names and path.parent.name == "data":
                    with open(folder / path.name, "wb") as file:
                        shutil.copyfileobj(archive.extractfile(member), file)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise LampeaeError(f"{url} is not a whole archive ({error}). {_ADVICE}") from None
    return folder


def _fetch(url: str, target: Path) -> None:
    print(f"Downloading {url}", file=sys.stderr)
    socket.setdefaulttimeout(_TIMEOUT)
    try:
        with writing(target):
            urlretrieve(url, target)
    except (OSError, ValueError, http.client.HTTPException) as error:
        if getattr(error, "filename", None) == str(target):
            raise
        raise LampeaeError(f"cannot download {url}: {error}. {_ADVICE}") from None
    with open(target, "rb") as file:
        if file.read(256).removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
            raise LampeaeError(f"{url} gave a web page instead of the data. {_ADVICE}")


def find_files(corpus: Corpus, folder: Path) -> dict[str, Path]:
    """Return the file of each split that `folder`, or its `data` subfolder, holds."""
    present = {file.name.lower(): file for place in (folder / "data", folder) for file in place.glob("*")}
    found = {}
    for split, names in corpus.files.items():
        file = next((present[name] for name in names if name in present), None)
        if file is not None:
            found[split] = file
            others = ", ".join(present[name].name for name in names if present.get(name, file) != file)
            print(f"{split}: reading {file}" + (f", and not {others}" if others else ""), file=sys.stderr)
    if not found:
        names = ", ".join(choices[0] for choices in corpus.files.values())
        raise LampeaeError(f"{folder} has none of its files: {names}")
    return found
