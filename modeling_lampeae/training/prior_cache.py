"""The LLM's vectors on disk, so that each is computed once for all epochs, runs and processes."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import torch
from huggingface_hub.constants import HF_HOME
from torch import Tensor
from tqdm.auto import tqdm

from ..models.lampeae.prior import Prior, Request


class CachedPrior(Prior):
    """A `Prior` that keeps its vectors in SQLite, whose transactions survive an interrupted write.

    A key is a hash of the model and of every token that it reads, so the file holds no text and is never stale.
    """

    def __init__(self, name: str, revision: str | None, folder: str | os.PathLike[str] | None = None) -> None:
        super().__init__(name, revision)
        self.path = Path(folder or Path(HF_HOME, "lampeae")) / "priors.sqlite"

    def __call__(self, requests: Sequence[Request]) -> list[Tensor]:
        keys = self._keys(requests)
        self.fill(requests)
        with closing(self._connect()) as database:
            rows = (
                database.execute("SELECT vector FROM priors WHERE key = ?", (keys[r],)).fetchone() for r in requests
            )
            return [torch.frombuffer(bytearray(vector), dtype=torch.float32) for (vector,) in rows]

    def missing(self, requests: Sequence[Request]) -> list[Request]:
        """Return the distinct requests that have no vector yet."""
        with closing(self._connect()) as database:
            return [
                request
                for request, key in self._keys(requests).items()
                if database.execute("SELECT 1 FROM priors WHERE key = ?", (key,)).fetchone() is None
            ]

    def fill(self, requests: Sequence[Request], progress: bool = False) -> None:
        """Compute and store the vectors that are missing."""
        keys = self._keys(self.missing(requests))
        vectors = tqdm(self.compute(list(keys)), "Prior", len(keys), unit="event", disable=not (progress and keys))
        with closing(self._connect()) as database:
            for request, vector in vectors:
                with database:
                    row = (keys[request], vector.numpy().tobytes())
                    database.execute("INSERT OR IGNORE INTO priors VALUES (?, ?)", row)

    def _connect(self) -> sqlite3.Connection:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            database = sqlite3.connect(self.path, timeout=600)
            database.execute("CREATE TABLE IF NOT EXISTS priors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        except sqlite3.Error as error:
            raise OSError(f"cannot use the cache {self.path} ({error}); delete it or set prior_cache") from None
        return database

    def _keys(self, requests: Sequence[Request]) -> dict[Request, bytes]:
        if not requests:
            return {}
        # A folder has no commit, so the sizes and dates of its files stand in for one.
        files = sorted(Path(self.name).iterdir()) if os.path.isdir(self.name) else []
        version = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        model = json.dumps([self.name, self.revision, version, self.device.type, self.template])
        return {request: hashlib.sha256(f"{model}{tuple(request)}".encode()).digest() for request in requests}
