"""An output that survives an interruption: `OUT.partial`, and the log `OUT.partial.state` of what it holds.

The log's first line has the run's settings, and each further line describes one chunk. After a crash some bytes may
not have reached the disk, so a run resumes after the last chunk whose bytes match their hash.
"""

import gzip
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..data.errors import LampeaeError, writing
from ..data.output_files import GZIP_LEVEL, encoded, is_gzipped
from ..formats import Entry
from ..formats.jsonl import to_line


class _SavedChunk(NamedTuple):
    """A line of the log. `faulty` is the total so far, and `input_hash` is that of `Journal` at the time."""

    entries: int
    entries_hash: str
    size: int
    bytes_hash: str
    faulty: int
    input_hash: str | None


class Journal:
    """Writes JSON Lines to `output`, a chunk at a time.

    Attributes:
        entries: how many are saved. Of those, `faulty` had a fault.
        input_hash: of all input files. None if they cannot be hashed, or may change after the saved entries.
    """

    def __init__(self, output: str) -> None:
        self.gzipped = is_gzipped(output)
        self.target = Path(output).resolve() if os.path.islink(output) else Path(output)
        self.partial, self.state = Path(f"{self.target}.partial"), Path(f"{self.target}.partial.state")
        self.entries = self.faulty = self._size = 0
        self.input_hash: str | None = None

    @property
    def holds_work(self) -> bool:
        return self.partial.exists() and self.partial.stat().st_size > 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs away from the output."""
        self.target.parent.mkdir(parents=True, exist_ok=True)
        with writing(self.partial), open(self.state, "a+b") as self._log:
            if not _lock(self._log):
                raise LampeaeError(f"another run is writing {self.target}; wait for it, or choose another output")
            try:
                yield
            # After Ctrl-C even an empty log stays, or `--resume` would take an older output for this run's.
            except Exception:
                if not self.holds_work:
                    self.partial.unlink(missing_ok=True)
                if not (self.holds_work and self.state.stat().st_size):
                    self._remove_log()
                raise

    def start(self, settings: dict[str, Any]) -> None:
        """Begin an empty output, with the permissions of any file that it will replace."""
        self.partial.write_bytes(b"")
        if self.target.exists():
            self.partial.chmod(self.target.stat().st_mode | 0o600)
        self._log.truncate(0)
        self._log.write(encoded(to_line(settings)))
        self._log.flush()

    def resume(self, settings: dict[str, Any], entries: Iterator[Entry]) -> None:
        """Skip the saved entries in `entries`, and cut off a damaged end. A refusal changes no file."""
        self._log.seek(0)
        try:
            earlier = dict(json.loads(self._log.readline()))
        except ValueError, TypeError:
            raise self._refusal(f"{self.state}, which says how it was made, is missing or damaged") from None
        changes = [
            f"{name} was {_shown(earlier.get(name))} and is now {_shown(settings.get(name))}"
            for name in sorted(earlier | settings)
            if json.dumps(earlier.get(name)) != json.dumps(settings.get(name), default=str)
        ]
        if changes:
            raise self._refusal("; ".join(changes))
        chunks, end = [], self._log.tell()
        with open(self.partial, "rb") as file, suppress(ValueError, TypeError):
            while (line := self._log.readline()).endswith(b"\n"):
                chunk = _SavedChunk(**json.loads(line))
                if _hash(file.read(chunk.size)) != chunk.bytes_hash:
                    break
                chunks.append(chunk)
                self._count(chunk)
                end += len(line)
        if chunks and self.input_hash and chunks[-1].input_hash not in (None, self.input_hash):
            raise self._refusal("the input has changed")
        if any(_hash_entries(islice(entries, chunk.entries)) != chunk.entries_hash for chunk in chunks):
            raise self._refusal(f"the input has changed within its first {self.entries} entries")
        os.truncate(self.partial, self._size)
        self._log.truncate(end)

    def append(self, entries: list[Entry], lines: str, faulty: int) -> None:
        """Save the `lines` that `entries` gave. `faulty` counts from the start of the input."""
        # Gzip files may be joined, so each chunk is a whole one.
        data = gzip.compress(encoded(lines), GZIP_LEVEL, mtime=0) if self.gzipped and lines else encoded(lines)
        with open(self.partial, "ab") as file:
            file.write(data)
        chunk = _SavedChunk(len(entries), _hash_entries(entries), len(data), _hash(data), faulty, self.input_hash)
        self._log.write(encoded(to_line(chunk._asdict())))
        self._log.flush()
        self._count(chunk)

    def allow_repair(self) -> None:
        """Let the input change after the saved entries."""
        self.input_hash = None
        self.append([], "", self.faulty)

    def finish(self) -> None:
        """Give the output its name."""
        with open(self.partial, "r+b") as file:
            if os.fstat(file.fileno()).st_size != self._size:
                raise LampeaeError(f"{self.partial} was changed while it was being written")
            os.fsync(file.fileno())
        if self.target.exists():
            shutil.copymode(self.target, self.partial)
        os.replace(self.partial, self.target)
        self._remove_log()

    def _count(self, chunk: _SavedChunk) -> None:
        self.entries, self._size, self.faulty = self.entries + chunk.entries, self._size + chunk.size, chunk.faulty

    def _remove_log(self) -> None:
        # Windows cannot delete an open file. Elsewhere the lock must be held until the file is gone.
        if sys.platform == "win32":
            self._log.close()
        self.state.unlink()

    def _refusal(self, cause: str) -> LampeaeError:
        return LampeaeError(f"cannot resume {self.partial}: {cause}. To start again, delete that file")


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hash_entries(entries: Iterable[Entry]) -> str:
    return _hash(encoded("".join(to_line(entry.raw) for entry in entries)))


def _shown(value: Any) -> str:
    return "not given" if value is None or value is False else "given" if value is True else str(value)


def _lock(file: IO[bytes]) -> bool:
    """Take a lock that ends with the process, however that ends. Return false if another process has it."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # A run that has just finished will have removed the file.
        return os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
    except BlockingIOError, FileNotFoundError:
        return False
    except OSError:
        # Some network file systems have no locks.
        return True
