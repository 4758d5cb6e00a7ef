"""`extract --ray`, on nodes that listen on loopback and contact no other host."""

import asyncio
import ipaddress
import json
import logging
import secrets
import shutil
import sys
import tempfile
from contextlib import closing, suppress
from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from support import RECORDS, spans_of, write_jsonl

from modeling_lampeae.cli import extract
from modeling_lampeae.formats import Entry
from modeling_lampeae.inference import chunks, ray_cluster
from modeling_lampeae.inference.journal import Journal

COUNT = 120


@pytest.fixture
def ray_installed(monkeypatch):
    # The product must be the one to import it, since Ray reads some of its settings then.
    if find_spec("ray") is None:
        pytest.skip("Ray is not installed")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("RAY_TMPDIR", folder)
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """Three files with a broken line, records without ids, and a field that Arrow could not hold."""
    monkeypatch.setattr(chunks, "RECORDS", 4)
    records = [{**RECORDS[n % len(RECORDS)], "id": None, "own": [n, {"k": "北"}] if n % 2 else n} for n in range(COUNT)]
    files = [write_jsonl(tmp_path / f"{n}.jsonl", records[n::3]) for n in range(3)]
    with files[1].open("a") as file:
        file.write('{"text": \n')
    return files


def descendants():
    """The processes that this one has started, and theirs."""
    # Ray brings its own copy.
    import psutil

    found = {}
    for process in psutil.Process().children(recursive=True):
        try:
            found[process] = " ".join(process.cmdline())
        except psutil.Error:
            continue
    return found


def after_each_chunk(monkeypatch, act):
    """Call `act` with the position of each chunk that has come back from Ray."""
    original = extract.extract_on_ray

    def observed(args, given):
        with closing(original(args, given)) as results:
            for chunk, records in results:
                act(chunk.first)
                yield chunk, records

    monkeypatch.setattr(extract, "extract_on_ray", observed)


def test_two_nodes_agree_with_one_process_though_a_worker_dies(ray_installed, cli, trained, inputs, monkeypatch):
    model = shutil.copytree(trained, inputs[0].parent / "model")
    expected = cli("extract", *inputs, "--model", model, "--threshold", 0.1, "--device", "cpu")
    nodes, killed = set(), []

    def kill_a_worker(position):
        workers = [process for process, title in descendants().items() if "MapBatches(Worker)" in title]
        nodes.update(worker.ppid() for worker in workers)
        if position == 20:
            workers[0].kill()
            killed.append(workers[0])

    after_each_chunk(monkeypatch, kill_a_worker)
    with ray_cluster.private():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, include_dashboard=False)
            flags = ["--model", model, "--threshold", 0.1, "--ray", cluster.address, "--workers", 2]
            status, output, messages = cli("extract", *inputs, *flags)
        finally:
            cluster.shutdown()
    assert (status, output) == expected[:2], messages
    assert len(nodes) == 2 and killed
    assert [json.loads(line)["id"] for line in output.splitlines()] == list(map(str, range(COUNT + 1)))
    assert f"{inputs[1]}:41: broken JSON" in messages and f"1 of {COUNT + 1} entries" in messages


def test_a_local_ray_is_private_and_resumes(ray_installed, cli, trained, inputs, tmp_path, monkeypatch):
    model, output = shutil.copytree(trained, tmp_path / "model"), tmp_path / "out.jsonl"
    command = ["extract", *inputs, "--model", model, "--device", "cpu"]
    expected, before = cli(*command)[1], descendants()

    def stop(extractor, chunk, **options):
        if chunk.first == 100:
            raise KeyboardInterrupt
        return chunks.extract_chunk(extractor, chunk, **options)

    monkeypatch.setattr(extract, "extract_chunk", stop)
    assert cli(*command, "--output", output)[0] == 130 and Journal(str(output)).holds_work
    positions, titles, hosts = [], [], set()

    def look(position):
        if not positions:
            started = {process: title for process, title in descendants().items() if process not in before}
            titles.extend(started.values())
            for process in started:
                with suppress(Exception):
                    hosts.update(
                        end.ip for link in process.net_connections() for end in (link.laddr, link.raddr) if end
                    )
        positions.append(position)

    after_each_chunk(monkeypatch, look)
    # The address of some other cluster must not be picked up.
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    status, printed, messages = cli(*command, "--output", output, "--resume", "--workers", 1, "--ray")
    assert output.exists(), messages
    assert (status, printed, output.read_text()) == (1, "", expected)
    assert positions[0] == 100
    addresses = [ipaddress.ip_address(host.removeprefix("::ffff:")) for host in hosts]
    assert addresses and all(address.is_loopback for address in addresses)
    assert any("gcs_server" in title for title in titles) and not any("dashboard.py" in title for title in titles)
    assert not [title for process, title in descendants().items() if process not in before and "raylet" in title]


def test_a_worker_fetches_the_model_and_gives_up_in_the_end(ray_installed, trained, tmp_path, monkeypatch):
    from modeling_lampeae import load
    from modeling_lampeae.inference import ray_pool
    from modeling_lampeae.inference.loading import fingerprint

    # The nodes of one machine share their files, so the feed is called directly.
    feed = ray_pool._Feed({"model": str(trained)})
    remote = SimpleNamespace(
        **{name: SimpleNamespace(remote=getattr(feed, name)) for name in ("files", "read", "attempt")}
    )
    monkeypatch.setattr(ray_pool.ray, "get", asyncio.run)
    monkeypatch.setattr(ray_pool.ray.util, "get_node_ip_address", lambda: "127.0.0.1")
    monkeypatch.setattr(ray_pool, "_PIECE", 10_000)
    monkeypatch.setattr(logging.getLogger("modeling_lampeae"), "handlers", [])
    chunk = chunks.Chunk(0, [Entry("a:1", record) for record in RECORDS])

    def extracted(expected):
        models = {"model": ray_pool.Model(str(tmp_path / "absent"), expected)}
        return ray_pool.Worker(remote, partial(load, device="cpu"), models)._extract(0, chunk).records

    assert spans_of(extracted(fingerprint(trained))) == spans_of(RECORDS)
    assert "is not the one that the run started with" in str(extracted("another"))
    feed.attempts[0] = 4
    assert "4 workers died on the entries from a:1 on" in str(extracted(fingerprint(trained)))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ray", "a.jsonl"], "name the input files before --ray"),
        (["a", "--workers", 2], "--workers goes with --ray"),
        (["a", "--ray", "--workers", 0], "at least 1"),
        (["a", "--ray", "--device", "cuda:1"], "its own GPU"),
    ],
)
def test_options_that_are_refused(cli, capsys, flags, message):
    with pytest.raises(SystemExit):
        cli("extract", *flags)
    assert message in capsys.readouterr().err


def test_a_missing_extra_is_named(cli, gold_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    status, _, messages = cli("extract", gold_file, "--ray")
    assert status == 1 and 'pip install ".[ray]"' in messages
