"""An output that survives an interruption: `OUT.partial`, and the log `OUT.partial.state` of what it holds.

The log's first line has the run's settings. Each further line is a `Checkpoint`, written after the chunk that it
describes. Nothing is trusted to have reached the disk: a run resumes from the last checkpoint that the bytes bear out.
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

from ..data.errors import LampeaeError
from ..data.output_files import GZIP_LEVEL, encoded, is_gzipped
from ..formats import Entry
from ..formats.jsonl import to_line

_NOTHING = hashlib.sha256().hexdigest()


class Checkpoint(NamedTuple):
    """How far a run has come.

    Attributes:
        files: the hash of the whole input. None where it cannot be had, or where the rest of it may be repaired.
        entries: how many are done, of which `faulty` had a fault. `read` is their hash.
        size: the bytes of output, of which `written` is the hash.
    """

    files: str | None
    entries: int = 0
    faulty: int = 0
    read: str = _NOTHING
    size: int = 0
    written: str = _NOTHING


class Journal:
    """Writes JSON Lines to `output`, a chunk at a time."""

    def __init__(self, output: str) -> None:
        self.gzipped = is_gzipped(output)
        self.target = Path(output).resolve() if os.path.islink(output) else Path(output)
        self.partial, self.state = Path(f"{self.target}.partial"), Path(f"{self.target}.partial.state")
        self.last = Checkpoint(None)
        self._read, self._written = hashlib.sha256(), hashlib.sha256()

    @property
    def holds_work(self) -> bool:
        return self.partial.exists() and self.partial.stat().st_size > 0

    def refusal(self, cause: str) -> LampeaeError:
        return LampeaeError(f"cannot resume {self.partial}: {cause}. To start again, delete that file")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs away from the output."""
        self.target.parent.mkdir(parents=True, exist_ok=True)
        with open(self.state, "a+b") as self._log:
            if not _lock(self._log):
                raise LampeaeError(f"another run is writing {self.target}; wait for it, or choose another output")
            try:
                yield
            # An interruption leaves even an empty log, or `--resume` would take an older output for this run's.
            except Exception:
                if not self.holds_work:
                    self.partial.unlink(missing_ok=True)
                    self.state.unlink()
                elif not self.state.stat().st_size:
                    self.state.unlink()
                raise

    def start(self, settings: dict[str, Any], files: str | None) -> None:
        """Begin an empty output."""
        self.partial.write_bytes(b"")
        if self.target.exists():
            # As private as the file that it will replace.
            self.partial.chmod(self.target.stat().st_mode | 0o600)
        self._log.truncate(0)
        self._log.write(encoded(to_line(settings)))
        self._note(Checkpoint(files))

    def resume(self, settings: dict[str, Any], files: str | None, entries: Iterator[Entry]) -> None:
        """Take the entries that are done off `entries`, and cut off what is torn. A refusal changes no file."""
        self._log.seek(0)
        try:
            earlier = dict(json.loads(self._log.readline()))
            last, end = self._last_intact()
        except (ValueError, TypeError):
            raise self.refusal(f"{self.state}, which says how it was made, is missing or damaged") from None
        changes = [
            f"{name} was {_shown(earlier.get(name))} and is now {_shown(settings.get(name))}"
            for name in sorted(earlier | settings)
            if json.dumps(earlier.get(name)) != json.dumps(settings.get(name), default=str)
        ]
        if changes:
            raise self.refusal("; ".join(changes))
        if None not in (last.files, files) and last.files != files:
            raise self.refusal("the input has changed")
        if self._hash(islice(entries, last.entries)) != last.read:
            raise self.refusal(f"the input has changed within its first {last.entries} entries")
        os.truncate(self.partial, last.size)
        self._log.truncate(end)
        self._note(last._replace(files=files))

    def append(self, entries: list[Entry], lines: str, faulty: int) -> None:
        """Save the `lines` that `entries` gave. `faulty` counts from the start of the input."""
        # Gzip files may be joined, so each chunk is a whole one.
        data = gzip.compress(encoded(lines), GZIP_LEVEL, mtime=0) if self.gzipped else encoded(lines)
        with open(self.partial, "ab") as file:
            file.write(data)
        self._written.update(data)
        count, size = self.last.entries + len(entries), self.last.size + len(data)
        self._note(Checkpoint(self.last.files, count, faulty, self._hash(entries), size, self._written.hexdigest()))

    def allow_repair(self) -> None:
        """Let the input change after the entries that are done."""
        self._note(self.last._replace(files=None))

    def finish(self) -> None:
        """Give the output its name."""
        with open(self.partial, "r+b") as file:
            if os.fstat(file.fileno()).st_size != self.last.size:
                raise LampeaeError(f"{self.partial} was changed while it was being written")
            os.fsync(file.fileno())
        if self.target.exists():
            shutil.copymode(self.target, self.partial)
        os.replace(self.partial, self.target)
        if sys.platform == "win32":
            self._log.close()
        self.state.unlink()

    def _note(self, checkpoint: Checkpoint) -> None:
        self._log.write(encoded(to_line(checkpoint._asdict())))
        self._log.flush()
        self.last = checkpoint

    def _hash(self, entries: Iterable[Entry]) -> str:
        for entry in entries:
            self._read.update(encoded(to_line(entry.raw)))
        return self._read.hexdigest()

    def _last_intact(self) -> tuple[Checkpoint, int]:
        """Return the last checkpoint that the output agrees with, and where its line ends."""
        last, end = Checkpoint(**json.loads(self._log.readline())), self._log.tell()
        with open(self.partial, "rb") as file, suppress(ValueError, TypeError):
            while (line := self._log.readline()).endswith(b"\n"):
                checkpoint, written = Checkpoint(**json.loads(line)), self._written.copy()
                written.update(file.read(checkpoint.size - last.size))
                if written.hexdigest() != checkpoint.written:
                    break
                last, end, self._written = checkpoint, self._log.tell(), written
        return last, end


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
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:
        # Some network file systems have no locks.
        return True
