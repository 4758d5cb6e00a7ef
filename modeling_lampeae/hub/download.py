"""Finds a model's files, in a folder or through the Hub's cache."""

import os
import shutil
import time
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.utils import tqdm
from transformers import AutoConfig, AutoTokenizer
from transformers.utils.hub import resolve_revision

from ..data.errors import fetching

# The subfolder of a checkpoint in which `lampeae gather` puts the LLM.
GATHERED_PRIOR = "prior"
BACKBONE, LLM = "the backbone", "the prior's LLM"
# Config and tokenizer, and the first kind of weights that there is. Repositories often hold copies in other formats.
_SETTINGS = ("*.json", "*.txt", "*.model", "*.spm", "*.jinja", "*.tiktoken")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_BAR_DELAY = 1


class _LateBar(tqdm):
    """Shows only once a download has taken a second, so that cached files load in silence."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "delay": _BAR_DELAY})

    def display(self, *args: Any, **kwargs: Any) -> Any:
        return time.time() > self.start_t + _BAR_DELAY and super().display(*args, **kwargs)


def pin_revision(name: str | os.PathLike[str], revision: str | None) -> tuple[str, str | None]:
    """Return a Hub id with the commit that `revision` means now, or a folder's absolute path and no commit."""
    if os.path.isdir(name):
        return os.path.abspath(name), None
    resolved = resolve_revision(name, revision)
    return str(name), getattr(resolved, "resolved", resolved)


def local_folder(name: str | os.PathLike[str], revision: str | None, weights: bool = True) -> str:
    """Return the folder that holds a model, downloading it if need be.

    A cached commit needs no request. Given a Hub id instead, transformers asks for each file that the model might have,
    which takes minutes of retries when the network is down.
    """
    if os.path.isdir(name):
        return str(name)
    for pattern in _WEIGHTS:
        wanted = [*_SETTINGS, pattern] if weights else list(_SETTINGS)
        folder = snapshot_download(
            str(name), revision=revision, allow_patterns=wanted, ignore_patterns="*/*", tqdm_class=_LateBar
        )
        if not weights or any(Path(folder).glob(pattern)):
            break
    return folder


def copy_model(source: tuple[str, str | None], target: Path) -> None:
    """Copy the files that transformers needs from a folder or Hub id at a revision, as real files and not links."""
    with fetching("the base model", source[0]):
        folder = Path(local_folder(*source))
    weights = next((pattern for pattern in _WEIGHTS if any(folder.glob(pattern))), _WEIGHTS[0])
    target.mkdir(parents=True)
    for file in (file for pattern in (weights, *_SETTINGS) for file in folder.glob(pattern)):
        shutil.copyfile(file, target / file.name)


def load_base(auto_class: Any, what: str, name: Any, revision: str | None = None, **options: Any) -> Any:
    """Load a base model, its config or its tokenizer. `what` names it in an error."""
    with fetching(what, str(name)):
        folder = local_folder(name, revision, weights=auto_class not in (AutoConfig, AutoTokenizer))
        return auto_class.from_pretrained(folder, trust_remote_code=False, **options)
