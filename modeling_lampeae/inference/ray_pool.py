"""Extracts chunks on a Ray Data pool of workers, and hands the results back in order.

The driver reads and writes, so nodes share no files. It puts chunks into a `_Feed`, from which the dataset streams
them. Chunks and results travel pickled, since Arrow would drop or retype a record's own fields.
"""

import asyncio
import itertools
import logging
import os
import pickle
import tempfile
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, DataContext

from ..data.errors import LampeaeError
from ..data.records import Record
from .chunks import Chunk, extract_chunk

if TYPE_CHECKING:
    from .pipeline import ArgumentExtractionPipeline

logger = logging.getLogger(__name__)

_CHUNKS_PER_WORKER = 4
_BYTES_PER_WORKER = 2 << 30
# The run stops once a chunk has killed this many workers, for example by using up their memory.
_ATTEMPTS = 4
_PIECE = 64 << 20

Load = Callable[..., "ArgumentExtractionPipeline"]


class Model(NamedTuple):
    """A model as the user named it, and the fingerprint that it has on the driver."""

    name: str | None
    fingerprint: str


def extract_on_pool(
    chunks: Iterable[Chunk], load: Load, models: dict[str, Model], workers: int | None, gpu: bool
) -> Iterator[tuple[Chunk, list[Record]]]:
    """Yield each chunk with its records. Ray must be running.

    Args:
        load: returns the pipeline, given the name of each of `models` under its key.
        workers: by default one for each GPU, or else as many as the CPUs and the memory allow.
    """
    workers = _pool_size(workers, gpu)
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    beside_driver: dict[str, Any] = {"num_cpus": 0, "label_selector": here}
    folders = {key: os.path.abspath(os.path.expanduser(model.name)) for key, model in models.items() if model.name}
    folders = {key: folder for key, folder in folders.items() if os.path.isdir(folder)}
    models = {key: model._replace(name=folders.get(key, model.name)) for key, model in models.items()}
    feed: Any = ray.remote(_Feed).options(**beside_driver).remote(folders)

    _configure(DataContext.get_current())
    # A read task would wait for one of the CPUs that the workers hold.
    stream = ray.data.from_items([0]).map_batches(
        _stream, fn_args=[feed], batch_size=None, batch_format="pyarrow", **beside_driver
    )
    dataset = stream.map_batches(
        Worker,
        fn_constructor_args=[feed, load, models],
        batch_size=None,
        batch_format="pyarrow",
        compute=ActorPoolStrategy(size=workers),
        num_cpus=1,
        num_gpus=int(gpu),
    )
    outcomes = _outcomes(dataset)
    early: dict[int, _Outcome] = {}
    said: set[str] = set()
    try:
        for index, chunk in _fed(feed, chunks, _CHUNKS_PER_WORKER * workers):
            while index not in early:
                outcome = next(outcomes)
                early[outcome.number] = outcome
            _, records, messages = early.pop(index)
            for message in messages:
                if message not in said:
                    said.add(message)
                    logger.warning("%s", message)
            if isinstance(records, Exception):
                raise records
            yield chunk, records
        deque(outcomes, maxlen=0)
    except ray.exceptions.RayError as error:
        raise LampeaeError(f"Ray could not finish the work: {error}") from None
    finally:
        outcomes.close()


def _pool_size(workers: int | None, gpu: bool) -> int:
    resources = ray.cluster_resources()
    room = int(min(resources.get("CPU", 0), resources.get("GPU" if gpu else "CPU", 0)))
    if not room:
        raise LampeaeError(f"Ray has no {'GPU' if gpu else 'CPU'} for a worker")
    if workers and workers > room:
        logger.warning("Ray has room for %d of the %d workers; the others start if nodes are added", room, workers)
    return workers or (room if gpu else max(1, min(room, int(resources.get("memory", 0) // _BYTES_PER_WORKER))))


def _configure(context: DataContext) -> None:
    # A block is one chunk. Ray Data would wait to fill a larger one, while the driver waits for its result.
    context.target_max_block_size = context.target_min_block_size = 1
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


def _fed(feed: Any, chunks: Iterable[Chunk], ahead: int) -> Iterator[tuple[int, Chunk]]:
    """Yield the numbered chunks, keeping at most `ahead` of them in the feed, which bounds the driver's memory."""
    waiting: deque[tuple[int, Chunk]] = deque()
    for index, chunk in enumerate(itertools.chain(chunks, [None])):
        ray.get(feed.put.remote(index, chunk and pickle.dumps((index, chunk))))
        if chunk is not None:
            waiting.append((index, chunk))
        while len(waiting) >= (ahead if chunk else 1):
            yield waiting[0]
            feed.release.remote(waiting.popleft()[0])


class _Feed:
    """Holds each chunk until its result is in, so that Ray can replay the stream. It also serves model folders."""

    def __init__(self, folders: dict[str, str]) -> None:
        self.folders = folders
        self.slots: defaultdict[int, asyncio.Future[bytes | None]] = defaultdict(asyncio.Future)
        self.attempts: Counter[int] = Counter()
        self.done = 0

    async def put(self, index: int, chunk: bytes | None) -> None:
        self.slots[index].set_result(chunk)

    async def get(self, index: int) -> bytes | None:
        """Return a chunk when it comes: empty if it is done, and None after the last."""
        return b"" if index < self.done else await self.slots[index]

    async def release(self, index: int) -> None:
        self.done = max(self.done, index + 1)
        del self.slots[index], self.attempts[index]

    async def attempt(self, index: int) -> int:
        """Return how many workers have taken up a chunk, the caller included."""
        self.attempts[index] += 1
        return self.attempts[index]

    async def files(self, key: str) -> dict[str, int]:
        """Return the names and sizes of a model's files, if it is a folder."""
        found = Path(self.folders[key]).iterdir() if key in self.folders else ()
        return {file.name: file.stat().st_size for file in found if file.is_file() and not file.name.startswith(".")}

    async def read(self, key: str, name: str, offset: int) -> bytes:
        with Path(self.folders[key], os.path.basename(name)).open("rb") as file:
            file.seek(offset)
            return file.read(_PIECE)


def _stream(_: pa.Table, feed: Any) -> Iterator[pa.Table]:
    for index in itertools.count():
        if (chunk := ray.get(feed.get.remote(index))) is None:
            return
        yield _block([chunk])


class _Outcome(NamedTuple):
    """A chunk's records, or the error that ends the run; and what the worker logged."""

    number: int
    records: list[Record] | Exception
    messages: list[str]


class Worker:
    """Loads the pipeline, and runs it on each chunk that it is given."""

    def __init__(self, feed: Any, load: Load, models: dict[str, Model]) -> None:
        self.feed, self.load, self.models = feed, load, models
        self.extractor: ArgumentExtractionPipeline | None = None
        self.log = BufferingHandler(capacity=10_000)
        logging.getLogger("modeling_lampeae").addHandler(self.log)

    def __call__(self, block: pa.Table) -> pa.Table:
        return _block([item and pickle.dumps(self._extract(*pickle.loads(item))) for item in _items(block)])

    def _extract(self, index: int, chunk: Chunk) -> _Outcome:
        records: list[Record] | Exception
        try:
            if ray.get(self.feed.attempt.remote(index)) > _ATTEMPTS:
                raise LampeaeError(
                    f"{_ATTEMPTS} workers died on the entries from {chunk.entries[0].place} on. If they ran out of "
                    "memory, lower --workers or --batch-size"
                )
            if self.extractor is None:
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                    self.extractor = self.load(**{key: self._find(key, Path(scratch, key)) for key in self.models})
            records = extract_chunk(self.extractor, chunk)
        except (LampeaeError, OSError) as error:
            records = LampeaeError(f"a worker on {ray.util.get_node_ip_address()}: {error}")
        messages = [record.getMessage() for record in self.log.buffer]
        self.log.flush()
        return _Outcome(index, records, messages)

    def _find(self, key: str, copy: Path) -> str | None:
        """Return a name under which this node has the driver's model, copying a folder if need be."""
        from .loading import fingerprint

        name, expected = self.models[key]
        files = ray.get(self.feed.files.remote(key))
        if (not files or os.path.isdir(str(name))) and fingerprint(name) == expected:
            return name
        copy.mkdir()
        for file, size in files.items():
            with (copy / file).open("wb") as stream:
                stream.writelines(ray.get(self.feed.read.remote(key, file, at)) for at in range(0, size, _PIECE))
        if not files or fingerprint(copy) != expected:
            raise LampeaeError(f"the model {name or 'bundled'!r} is not the one that the run started with")
        return str(copy)


def _block(items: list[bytes]) -> pa.Table:
    return pa.table({"item": pa.array(items, pa.large_binary())})


def _items(block: pa.Table) -> list[bytes]:
    return block["item"].to_pylist() if block.num_rows else []


def _outcomes(dataset: Any) -> Generator[_Outcome]:
    # Prefetching would hold results back until later ones come, which the driver feeds only in exchange for these.
    for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from (pickle.loads(item) for item in _items(block) if item)
