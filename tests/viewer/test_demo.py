"""The demo's API and page, served on loopback around a stand-in for a model."""

import json
import os
import runpy
import socket
import sys
from http.client import HTTPConnection
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from support import DIE, RECORDS, ROOT, SELL, event
from test_viewer import SCRIPT, chromium, labels, need, texts

from modeling_lampeae import LampeaeError, Schema
from modeling_lampeae.data.records import check_record, from_marked_text

JSON = {"Content-Type": "application/json"}
MARKED = {"text": "A storm <t>killed</t> two sailors.", "event_type": "Life.Die"}


class Extractor:
    """Takes "killed" for a trigger, and "sailors" for its victim."""

    finds_triggers = True
    processor = SimpleNamespace(schema=Schema.from_records(RECORDS))

    def __call__(self, inputs, event_type=None):
        record = from_marked_text(inputs, event_type) if event_type else inputs
        record = check_record({"text": record} if isinstance(record, str) else record, 0)
        if "killed" not in record["text"]:
            raise LampeaeError(f"nothing in {record['text']}")
        return {**record, "events": [event(record["text"], event_type or DIE, "killed", ("Victim", "sailors"))]}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def call(port, path, body=None, headers=JSON):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@pytest.fixture(scope="module")
def launch():
    need(find_spec("gradio"), "Gradio")
    from modeling_lampeae.viewer.server import launch

    return launch


@pytest.fixture(scope="module")
def demo(launch, tmp_path_factory):
    """Started in an environment that asks for all that must stay off. A request from it to another host is an error."""
    folder, outside = tmp_path_factory.mktemp("private"), []
    (folder / "secret.txt").write_text("secret")
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            outside.append(host)
            raise socket.gaierror(host)
        return look_up(host, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", only_loopback)
        for name in ("ANALYTICS_ENABLED", "SHARE", "MCP_SERVER"):
            patch.setenv(f"GRADIO_{name}", "True")
        patch.setenv("GRADIO_ALLOWED_PATHS", str(folder))
        # Gradio sets this for the whole process.
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        running = launch(Extractor(), port=free_port())
        yield running
        running.close()
    assert outside == []


def test_it_is_local_and_private(demo):
    assert demo.server_name == "127.0.0.1" and not (demo.share or demo.analytics_enabled or demo.mcp_server)
    assert call(demo.server_port, "/", headers={"Host": "other.invalid"})[0] == 400


def test_it_serves_takes_and_fetches_no_files(demo):
    port = demo.server_port
    assert call(port, f"/gradio_api/file={demo.allowed_paths[0]}/secret.txt")[0] == 404
    assert call(port, "/gradio_api/upload", {"data": []})[0] == 404
    file = {"path": demo.local_url, "meta": {"_type": "gradio.FileData"}}
    assert call(port, "/gradio_api/queue/join", {"data": [file, ""], "fn_index": 0, "session_hash": "a"})[0] == 400
    status, body = call(port, "/extract", {"text": "It killed sailors.", "source": file})
    assert status == 200 and json.loads(body)["source"] == file


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"text": "x" * 20_001}, 413, "20,001 characters, and the limit is 20,000"),
        (["x" * 10_001] * 2, 413, "20,002 characters"),
        ({"text": "x", "events": [{}] * 201}, 413, "201 events"),
        ([""] * 101, 413, "101 records"),
        ({"text": 5}, 400, "must be a string"),
        ({**MARKED, "text": "No mark."}, 400, "mark exactly one trigger"),
        ({**MARKED, "id": "a"}, 400, "two strings"),
        ([MARKED], 400, "goes with one text"),
        (b"{broken", 400, "one JSON value"),
    ],
)
def test_bad_requests_are_refused(demo, body, status, message):
    reply = call(demo.server_port, "/extract", body)
    assert reply[0] == status and message in json.loads(reply[1])["error"]


def test_a_body_is_refused_by_its_headers(demo):
    assert call(demo.server_port, "/extract", b"", {**JSON, "Content-Length": "1000001"})[0] == 413
    assert call(demo.server_port, "/extract", MARKED, {"Content-Type": "text/plain"})[0] == 415


def test_the_page(demo):
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(demo.local_url)
        result = page.frame_locator("iframe")

        def submit(text):
            page.get_by_label("Text").first.fill(text)
            page.get_by_role("button", name="Extract", exact=True).click()

        submit(f"😀 It killed sailors. {SCRIPT}")
        result.locator("mark").first.wait_for()
        assert texts(result, ".text") == [f"😀 It killed sailors. {SCRIPT}"] and labels(result) == ["Die", "Victim"]

        submit(SCRIPT)
        page.get_by_text(f"nothing in {SCRIPT}").wait_for()
        assert page.locator("iframe").count() == 0

        page.get_by_label("Event type").click()
        page.get_by_role("option", name=SELL).click()
        submit(MARKED["text"])
        result.locator("h3", has_text=SELL).wait_for()
        assert texts(result, ".text") == ["A storm killed two sailors."]
        assert [frame.evaluate("window.ran") for frame in page.frames] == [None, None]
        assert [url for url in requests if not url.startswith((demo.local_url, "data:", "blob:"))] == []


@pytest.mark.parametrize("head", [True, False])
def test_the_command_serves_a_model(launch, build, cli, monkeypatch, head):
    from modeling_lampeae import ArgumentExtractionPipeline
    from modeling_lampeae.cli import serve

    extractor, port, replies = ArgumentExtractionPipeline(*build(find_triggers=head), device="cpu"), free_port(), []
    records, plain = [RECORDS[0], {"text": 5}], {"text": "A storm killed two sailors."}
    bodies = (MARKED, records, {**MARKED, "event_type": "Dye"}, plain)

    def visit():
        replies.extend(call(port, "/extract", body) for body in bodies)
        raise KeyboardInterrupt

    monkeypatch.setattr(serve, "load_extractor", lambda args: extractor)
    monkeypatch.setattr(serve, "threading", SimpleNamespace(Event=lambda: SimpleNamespace(wait=visit)))
    status, output, error = cli("serve", "--port", port)
    assert (status, output) == (130, "") and f"http://127.0.0.1:{port}/" in error
    assert [status for status, _ in replies] == [200, 200, 400, 200 if head else 400]
    one, many, refusal, found = (json.loads(body) for _, body in replies)
    assert one == extractor(MARKED["text"], event_type="Life.Die") and many == extractor(records, errors="mark")
    assert DIE in refusal["error"]
    assert found == extractor(plain) if head else "trigger" in found["error"]


def test_a_port_in_use(demo, cli, monkeypatch):
    monkeypatch.setattr("modeling_lampeae.cli.serve.load_extractor", lambda args: Extractor())
    status, _, error = cli("serve", "--port", demo.server_port)
    assert status == 1 and f"cannot listen on 127.0.0.1:{demo.server_port}" in error


def test_without_gradio_the_command_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    status, _, error = cli("serve")
    assert status == 1 and '".[demo]"' in error


@pytest.mark.parametrize(("space", "host"), [(None, "127.0.0.1"), ("owner/name", "0.0.0.0")])
def test_the_space_is_open_only_on_the_hub(launch, monkeypatch, space, host):
    started, running = [], SimpleNamespace(local_url="", block_thread=lambda: None)
    monkeypatch.setattr("modeling_lampeae.inference.loading.load", lambda name: name)
    monkeypatch.setattr("modeling_lampeae.viewer.server.launch", lambda *a, **k: started.append((a, k)) or running)
    monkeypatch.setattr(os, "environ", {"MODEL": "owner/model", **({"SPACE_ID": space} if space else {})})
    runpy.run_path(ROOT / "examples/space/app.py", run_name="__main__")
    assert started == [(("owner/model",), {"host": host})]
