"""`extract` as it goes, and after an interruption."""

import gzip
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import RECORDS, from_jsonl, spans_of, write_jsonl

from modeling_lampeae.cli import extract
from modeling_lampeae.inference import chunks
from modeling_lampeae.inference.hashing import file_hash
from modeling_lampeae.inference.journal import Journal

COUNT, BROKEN = 22, 2


def numbered(count):
    """Records without ids, which end in a character of several bytes."""
    return [{**RECORDS[n % len(RECORDS)], "id": None, "note": f"{n} 北"} for n in range(count)]


class Job:
    """One input and output. The real model runs in chunks of five, and is stopped on request."""

    def __init__(self, cli, model, folder):
        self.cli, self.model, self.done, self.stop_at = cli, model, [], None
        self.input, self.output = folder / "in.jsonl", folder / "out.jsonl"
        lines = [json.dumps(record) + "\n" for record in numbered(COUNT)]
        lines[BROKEN] = '{"text": \n'
        self.input.write_text("".join(lines))

    @property
    def partial(self):
        return Path(f"{self.output}.partial")

    def extract_chunk(self, extractor, chunk, **options):
        if chunk.first == self.stop_at:
            raise KeyboardInterrupt
        self.done.append(chunk.first)
        return chunks.extract_chunk(extractor, chunk, **options)

    def __call__(self, *flags, stop_at=None):
        self.done, self.stop_at = [], stop_at
        return self.cli("extract", self.input, "--model", self.model, "--output", self.output, *flags)

    def expected(self):
        self.stop_at = None
        return self.cli("extract", self.input, "--model", self.model)[1].encode()

    def files(self):
        return {file.name: file.read_bytes() for file in self.output.parent.glob("out*")}


@pytest.fixture
def job(cli, trained, extractor, tmp_path, monkeypatch):
    job = Job(cli, trained, tmp_path)
    monkeypatch.setattr(chunks, "RECORDS", 5)
    monkeypatch.setattr(extract, "extract_chunk", job.extract_chunk)
    monkeypatch.setattr(extract, "load_extractor", lambda args: extractor)
    return job


@contextmanager
def piped(monkeypatch, produce):
    """Make standard input a pipe that `produce` writes to."""
    reader, writer = os.pipe()

    def run():
        with open(writer, "wb", buffering=0) as pipe:
            produce(pipe)

    with open(reader) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        (thread := threading.Thread(target=run)).start()
        yield
        thread.join()


def test_resuming_gives_the_same_file_and_summary(job):
    job.output.write_text("the user's")
    job.output.chmod(0o600)
    status, _, messages = job(stop_at=10)
    assert status == 130 and "10 entries are saved" in messages and "--resume" in messages
    assert job.output.read_text() == "the user's" and job.partial.stat().st_mode & 0o777 == 0o600
    assert job("--resume", "--batch-size", 16, "--device", "cpu", stop_at=15)[0] == 130 and job.done == [10]
    status, _, messages = job("--resume", "--device", "cpu")
    assert status == 1 and f"1 of {COUNT} entries had a fault" in messages and job.done == [15, 20]
    assert job.files() == {"out.jsonl": job.expected()}
    assert [record["id"] for record in from_jsonl(job.output.read_text())] == list(map(str, range(COUNT)))


@pytest.mark.parametrize(
    ("file", "damage", "redone"),
    [
        ("", lambda data: data + '{"id": "10", "note": "北'.encode()[:-1], 10),
        ("", lambda data: data[: data.rindex("北".encode()) + 1], 5),
        ("", lambda data: data[:-1], 5),
        ("", lambda data: data[:-40] + bytes(40), 5),
        ("", lambda data: data[:9], 0),
        (".state", lambda data: data[:-1], 5),
        (".state", lambda data: data[:-30], 5),
    ],
)
def test_what_is_torn_is_done_again(job, file, damage, redone):
    job(stop_at=10)
    torn = Path(f"{job.partial}{file}")
    torn.write_bytes(damage(torn.read_bytes()))
    assert f"1 of {COUNT} entries" in job("--resume")[2] and job.done[0] == redone
    assert job.files() == {"out.jsonl": job.expected()}


def test_a_gzipped_output_resumes(job):
    job.output = job.output.with_suffix(".jsonl.gz")
    job(stop_at=15)
    job.partial.write_bytes(job.partial.read_bytes()[:-3])
    job("--resume")
    assert job.done == [10, 15, 20] and gzip.decompress(job.output.read_bytes()) == job.expected()
    assert "already complete" in job("--resume")[2]


def test_a_change_is_refused_and_costs_nothing(job, tmp_path):
    job(stop_at=10)
    before, original = job.files(), job.input.read_text()

    def refused(cause, *flags):
        status, _, messages = job(*flags)
        assert status == 1 and cause in messages and job.files() == before and not job.done

    refused("pass --resume")
    refused("--threshold was not given and is now 0.7", "--resume", "--threshold", 0.7)
    for flag in (["--backend", "onnx"], ["--prior", "llm"], ["--triggers", job.model], ["--id-column", "note"]):
        refused(f"{flag[0]} was", "--resume", *flag)
    job.input.write_text(original.replace('"21 ', '"12 '))
    refused("the input has changed", "--resume")
    job.input.write_text(original)
    job.model = shutil.copytree(job.model, tmp_path / "moved")
    weights = job.model / "model.safetensors"
    data = weights.read_bytes()
    weights.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    refused("--model was sha256:", "--resume")
    weights.write_bytes(data)
    job("--resume")
    assert job.done == [10, 15, 20]


def test_a_partial_file_of_unknown_origin_is_kept(job):
    job.partial.write_text("the user's")
    assert "is missing or damaged" in job("--resume")[2]
    assert job.files() == {"out.jsonl.partial": b"the user's"}


def test_resume_starts_a_new_run_and_leaves_a_finished_one(job):
    job("--resume")
    whole = job.files()
    status, _, messages = job("--resume")
    assert status == 1 and "already complete" in messages and f"1 of {COUNT}" in messages and not job.done
    assert job.files() == whole == {"out.jsonl": job.expected()}
    # A run that was stopped before its first chunk is still to be done.
    job(stop_at=0)
    job("--resume")
    assert job.done[0] == 0
    job.output.write_bytes(whole["out.jsonl"][:-9])
    assert f"does not match the input at {job.input}:{COUNT}" in job("--resume")[2]
    assert job.files() == {"out.jsonl": whole["out.jsonl"][:-9]}


def test_two_runs_do_not_share_an_output(job):
    job(stop_at=10)
    before = job.files()
    with Journal(str(job.output)).locked():
        assert "another run is writing" in job("--resume")[2]
    assert job.files() == before


@pytest.mark.parametrize("name", ["-", "a.csv", "a.json", "a.parquet", os.devnull])
def test_outputs_that_cannot_resume(job, capsys, name):
    job.output = name
    with pytest.raises(SystemExit):
        job("--resume")
    assert "--output file of JSON Lines" in capsys.readouterr().err


def test_standard_input_resumes_if_it_starts_alike(job, monkeypatch):
    data, job.input = job.input.read_bytes(), "-"
    # Chunks must end where the test expects, however busy the machine is.
    monkeypatch.setattr(chunks, "_PATIENCE", 600)
    with piped(monkeypatch, lambda pipe: pipe.write(data)):
        assert job(stop_at=20)[0] == 130
    with piped(monkeypatch, lambda pipe: pipe.write(data.replace(b'"7 ', b'"8 '))):
        assert "changed within its first 20 entries" in job("--resume")[2]
    with piped(monkeypatch, lambda pipe: pipe.write(data)):
        job("--resume")
    assert job.done == [20] and len(from_jsonl(job.output.read_text())) == COUNT


def test_several_files_and_one_that_needs_repair(job, cli, tmp_path):
    first, second = write_jsonl(tmp_path / "a", numbered(7)), tmp_path / "b"
    command = ["extract", first, second, "--model", job.model, "--output", job.output, "--resume"]
    assert f"{second}: No such file" in cli(*command)[2] and not job.done and not job.files()
    second.write_text("")
    status, _, messages = cli(*command)
    assert status == 1 and "7 entries are saved" in messages and f"{second}: the file is empty" in messages
    write_jsonl(second, numbered(2))
    assert cli(*command)[0] == 0 and job.done == [0, 5, 7]
    assert [record["id"] for record in from_jsonl(job.output.read_text())] == list("012345678")


def test_memory_does_not_grow_with_the_input(job, monkeypatch):
    monkeypatch.setattr(chunks, "RECORDS", 50)
    peaks = []
    # The model is left out, since Python does not trace its tensors. benchmarks/memory.py measures the whole process.
    monkeypatch.setattr(extract, "load_extractor", lambda args: lambda raws, **options: list(map(dict, raws)))
    for count in (500, 500, 5000):
        write_jsonl(job.input, numbered(count))
        tracemalloc.start()
        status = job()[0]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert status == 0
    assert peaks[2] < 1.1 * peaks[1]


def command(*arguments, **streams):
    line = [sys.executable, "-m", "modeling_lampeae", "extract", *map(str, arguments)]
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONUNBUFFERED": ""}
    return subprocess.Popen(line, stdin=subprocess.PIPE, env=environment, **streams)


def send(process, records):
    process.stdin.write("".join(json.dumps(record) + "\n" for record in records).encode())
    process.stdin.flush()


def test_a_slow_producer_is_answered_before_it_goes_on(trained):
    with command("--model", trained, stdout=subprocess.PIPE) as process:
        (watchdog := threading.Timer(600, process.kill)).start()
        try:
            for position, record in enumerate(numbered(2)):
                send(process, [record])
                answer = json.loads(process.stdout.readline())
                assert answer["id"] == str(position) and spans_of([answer]) == spans_of([record])
            process.terminate()
            assert process.wait() == 128 + signal.SIGTERM
        finally:
            watchdog.cancel()


def test_a_killed_process_is_resumed(cli, trained, tmp_path):
    records, output = numbered(12), tmp_path / "out.jsonl"
    flags, state = ["--model", trained, "--output", output], Journal(str(output)).state
    with command(*flags) as process:
        send(process, records[:5])
        while not (state.exists() and b'"entries": 5' in state.read_bytes()):
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    assert not output.exists()
    status, _, messages = cli("extract", write_jsonl(tmp_path / "in", records), *flags, "--resume")
    found = from_jsonl(output.read_text())
    assert status == 0 and "after 5 entries" in messages and spans_of(found) == spans_of(records)
    assert [(record["id"], record["note"]) for record in found] == [(str(n), f"{n} 北") for n in range(12)]


def test_a_file_is_read_again_only_when_it_has_changed(tmp_path, monkeypatch):
    file, reads, digest = tmp_path / "weights", [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *args: reads.append(args) or digest(*args))
    file.write_bytes(b"old")
    os.utime(file, (0, 0))
    assert file_hash(file) == file_hash(file) == hashlib.sha256(b"old").hexdigest() and len(reads) == 1
    file.write_bytes(b"new")
    assert file_hash(file) == hashlib.sha256(b"new").hexdigest()
