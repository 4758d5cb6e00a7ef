"""The output folder: what must not be overwritten there, and what can be resumed."""

import json
import os
from pathlib import Path

from ..data.errors import LampeaeError
from ..hub.download import GATHERED_PRIOR

_MODEL_FILES = ("config.json", "adapter_config.json", "*.safetensors", "pytorch_model*.bin")
_OTHER_FILES = ("README.md", "tokenizer*.json", "processor_config.json", "*.py", "adapter", GATHERED_PRIOR)


def refuse_overwriting(folder: Path) -> None:
    """Refuse a folder in which saving a model would replace something."""
    if folder.exists() and not folder.is_dir():
        raise LampeaeError(f"{folder} is a file; the output must be a folder")
    for patterns, what in ((_MODEL_FILES, "a model"), (_OTHER_FILES, "a file that a model would overwrite")):
        found = next((file for pattern in patterns for file in folder.glob(pattern)), None)
        if found is not None:
            raise LampeaeError(f"{folder} already holds {what} ({found.name}); choose another output folder")


def check_output(output: str | os.PathLike[str], resume: str | os.PathLike[str] | bool | None = None) -> str | None:
    """Refuse a folder in which a run would overwrite something. Return the checkpoint to resume from, if any.

    Args:
        resume: a checkpoint, or "last" or True for the folder's latest, if it has one.
    """
    folder = Path(output)
    latest = _latest_checkpoint(folder)
    # The files of a save that was cut short are the run's own to replace. config.json is written last.
    if not (resume and latest) or (folder / "config.json").exists():
        refuse_overwriting(folder)
    if latest and not resume:
        raise LampeaeError(
            f"{folder} holds an unfinished run. Add `--resume_from_checkpoint last` to finish it, or choose another "
            "output folder"
        )
    if not resume or str(resume).lower() in ("last", "true"):
        return latest
    if not _is_complete(Path(str(resume))):
        raise LampeaeError(f"{resume} is not a complete checkpoint")
    return str(resume)


def _latest_checkpoint(folder: Path) -> str | None:
    complete = [path for path in folder.glob("checkpoint-[0-9]*") if _is_complete(path)]
    return max(map(os.fspath, complete), key=lambda path: int(path.rsplit("-", 1)[1]), default=None)


def _is_complete(checkpoint: Path) -> bool:
    """Trainer writes its state last, so a checkpoint whose state parses was not cut short."""
    try:
        json.loads((checkpoint / "trainer_state.json").read_bytes())
    except OSError, ValueError:
        return False
    return True
