"""Publishes to the Hub. A model is saved afresh in an empty folder, so no file that lay beside it is uploaded."""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi
from huggingface_hub.errors import EntryNotFoundError
from transformers import PreTrainedModel, ProcessorMixin

from ..data.errors import LampeaeError
from .card import is_local, model_card
from .interfaces import ModelConfig


def check_publishable(config: ModelConfig) -> None:
    """Refuse a model that nobody else could run."""
    if config.uses_prior and is_local(config.prior_name):
        raise LampeaeError(
            "this model's prior is a local folder, which others cannot load and whose path must not be published. "
            "Name the same LLM on the Hub, with `lampeae push --prior ID` or in config.prior_name"
        )


def push(
    parts: Sequence[PreTrainedModel | ProcessorMixin],
    repo_id: str,
    *,
    card: str | None = None,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_message: str | None = None,
    commit_description: str | None = None,
    tags: Sequence[str] | None = None,
    max_shard_size: int | str = "50GB",
) -> CommitInfo:
    """Publish a model, a processor or both in one commit, with a card. Arguments are those of `push_to_hub`.

    Args:
        card: a README to start from, in place of the one in the repository, if its owner has added to it.
    """
    config: ModelConfig = parts[0].config
    check_publishable(config)
    api = HfApi(token=token)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for part in parts:
            part.save_pretrained(folder, max_shard_size=max_shard_size)
        _remove_paths(folder)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if private and not api.model_info(repo_id).private:
            raise LampeaeError(f"{repo_id} exists and is public; make it private, or choose another name")
        if revision is not None and not revision.startswith("refs/pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        published = _published_card(api, repo_id, revision)
        has_weights = (folder / "config.json").exists()
        # A card describes the weights, so a processor alone leaves it as it is.
        if has_weights or published is None:
            edited = card is not None and model_card(config, existing=card) != model_card(config)
            text = model_card(config, repo_id, card if edited else published, tags or ())
            (folder / "README.md").write_text(text, encoding="utf-8")
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            revision=revision,
            create_pr=create_pr,
            commit_message=commit_message or f"Upload {'model' if has_weights else 'processor'}",
            commit_description=commit_description,
            # Earlier weights under another file name would be loaded in place of these.
            delete_patterns=["model*.safetensors", "model.safetensors.index.json"] if has_weights else None,
        )


def push_saved(part: PreTrainedModel | ProcessorMixin, folder: str | os.PathLike[str], options: dict[str, Any]) -> None:
    """Publish for `save_pretrained(folder, push_to_hub=True, **options)`."""
    chosen = {name: options[name] for name in ("private", "token", "create_pr", "commit_message") if name in options}
    push([part], options.get("repo_id") or Path(folder).name, **chosen)


def _published_card(api: HfApi, repo_id: str, revision: str | None) -> str | None:
    try:
        return Path(api.hf_hub_download(repo_id, "README.md", revision=revision)).read_text(encoding="utf-8")
    except EntryNotFoundError:
        return None


def _remove_paths(folder: Path) -> None:
    """Blank the names of local base models, which merged weights have no use for."""
    for file in (*folder.glob("config.json"), *folder.glob("processor_config.json")):
        stored = json.loads(file.read_text(encoding="utf-8"))
        config = stored.get("config", stored)
        config.update({key: None for key in ("backbone_name", "prior_name") if is_local(config.get(key))})
        file.write_text(json.dumps(stored, indent=2, sort_keys=True) + "\n", encoding="utf-8")
