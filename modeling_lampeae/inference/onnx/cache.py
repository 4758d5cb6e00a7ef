"""The folder of exported models: what names an entry, and how one is written and found whole."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from huggingface_hub.constants import HF_HOME

from ...data.errors import LampeaeError, writing
from ...models.config import ExtractorConfig
from ..hashing import file_hash
from .graph import onnxruntime

logger = logging.getLogger(__name__)

# The processor applies these, so one graph serves for all their values.
_OUTSIDE_GRAPH = ("window", "threshold", "trigger_threshold", "output_gate", "spans")
_LIBRARIES = ("torch", "transformers", "onnx", "onnx-ir", "onnxscript")
_MANIFEST = "manifest.json"
_SOURCES = (Path(__file__).parents[2] / "models", Path(__file__).parents[2] / "text", Path(__file__).parent)
# Taken once, since a running process keeps its code when the files are upgraded.
_CODE = [file_hash(file) for folder in _SOURCES for file in sorted(folder.rglob("*.py"))]


def entry(fingerprint: str, config: ExtractorConfig) -> Path:
    """Return the folder for a checkpoint, as loaded with the settings in `config` by this code and these libraries."""
    parts = {
        "checkpoint": fingerprint,
        "settings": {name: getattr(config, name) for name in config.adjustable if name not in _OUTSIDE_GRAPH},
        "code": _CODE,
        "libraries": [onnxruntime.__version__, *map(version, _LIBRARIES)],
    }
    return Path(HF_HOME, "lampeae", "onnx", hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32])


def fill(folder: Path, write: Callable[[Path], None]) -> None:
    """Unless `folder` is whole, have `write` fill it. Of several processes one writes, and the others wait for it."""
    if _is_whole(folder):
        return
    lock, scratch = FileLock(folder.with_suffix(".lock")), folder.with_suffix(".partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise LampeaeError(f"cannot write to the cache {folder.parent} ({error}); set HF_HOME elsewhere") from None
    try:
        if _is_whole(folder):
            return
        reason = "The cached export is damaged. " if folder.exists() else ""
        logger.warning("%sExporting the model to ONNX, once, into %s", reason, folder)
        for stale in (folder, scratch):
            shutil.rmtree(stale, ignore_errors=True)
        scratch.mkdir()
        with writing(folder):
            write(scratch)
        (scratch / _MANIFEST).write_text(json.dumps(_hashes(scratch)), encoding="utf-8")
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def _is_whole(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        return json.loads((folder / _MANIFEST).read_bytes()) == _hashes(folder)
    return False


def _hashes(folder: Path) -> dict[str, str]:
    return {file.name: file_hash(file) for file in folder.glob("*.onnx*")}
