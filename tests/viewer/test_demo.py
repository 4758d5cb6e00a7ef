"""The demo's API and page, served on loopback around a stand-in for a model."""

import json
import logging
import socket
import sys
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import yaml
from support import DIE, RECORDS, ROOT, SELL, event
from test_viewer import SCRIPT, chromium, labels, need, texts

from modeling_lampeae import LampeaeError, Schema
from modeling_lampeae.data.records import check_record, failed_record, from_marked_text
from modeling_lampeae.viewer.examples import EXAMPLES

JSON = {"Content-Type": "application/json"}
MARKED = {"text": "A storm <t>killed</t> two sailors.", "event_type": "Life.Die"}


class Extractor:
    """Takes "killed" for a trigger of the schema's first type, and "sailors" for its victim. It keeps its options."""

    finds_triggers = takes_schema = True
    processor = SimpleNamespace(
        schema=Schema.from_records(RECORDS),
        config=SimpleNamespace(scripts=["Latin"], spans="phrase", learnt_spans=["phrase", "head"]),
    )
    options = triggers = None

    def __call__(self, inputs, errors, **options):
        Extractor.options = options
        return [self.extract(item, **options) for item in inputs]

    def extract(self, item, event_type=None, schema=(DIE,), **options):
        try:
            record = from_marked_text(item, event_type) if event_type else item
            record = check_record({"text": record} if isinstance(record, str) else record, 0)
        except LampeaeError as error:
            return failed_record(item, 0, error)
        text = record["text"]
        if text.startswith("refuse"):
            return failed_record(item, 0, f"cannot read {text}")
        if text == "crash":
            raise RuntimeError("a private detail")
        found = [(event_type or next(iter(schema)), "killed", ("Victim", "sailors"))] if "sailors" in text else []
        return {**record, "events": [event(text, *parts) for parts in found]}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def call(port, path, body=None, headers=JSON):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        data = body if body is None or isinstance(body, bytes | Iterator) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def post(demo, body):
    status, reply = call(demo.server_port, "/extract", body)
    return status, json.loads(reply, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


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
        ("crash", 500, "the server's log"),
        ({"records": "x"}, 400, "'records' must be a list"),
        ({"records": [], "shema": {}}, 400, "only these may stand beside it"),
        *(
            ({"text": "x", **options}, status, message)
            for options, status, message in [
                ({"schema": str(ROOT / "examples/schema.yaml")}, 400, "mapping"),
                ({"schema": ["Sale"]}, 400, "'schema' must be an object"),
                ({"schema": "Sale: [Seller"}, 400, "broken YAML"),
                ({"schema": "2027-13-45: [Seller]"}, 400, "broken YAML"),
                ({"schema": "A: &a [x, x]\nB: [*a, *a]"}, 400, "alias *a"),
                ({"schema": "[" * 5000}, 400, "nested too deeply"),
                ({"schema": "#" * 20_001}, 413, "20,001 characters of schema"),
                ({"schema": {"Sale": ["x" * 20_000]}}, 413, "characters of schema"),
                ({"schema": {f"T{i}": [] for i in range(201)}}, 413, "201 event types"),
                ({"schema": {"Sale": {"roles": {f"R{i}": None for i in range(51)}}}}, 413, "51 roles in one type"),
                ({"types": "Sale"}, 400, "'types' must be a list"),
                ({"types": []}, 400, "one or more"),
                ({"spans": ["head"]}, 400, "'phrase' or 'head'"),
                ({"threshold": "0.5"}, 400, "from 0 to 1"),
                ({"trigger_threshold": float("nan")}, 400, "from 0.05 to 1"),
                ({"trigger_threshold": 0}, 400, "from 0.05 to 1"),
            ]
        ),
    ],
)
def test_bad_requests_are_refused(demo, body, status, message):
    reply = post(demo, body)
    assert reply[0] == status and message in reply[1]["error"] and "record '" not in reply[1]["error"]


def test_options_are_for_one_request(demo):
    schema = {"Sale": ["Seller"]}
    options = {"schema": schema, "types": ["Sale"], "spans": "head", "threshold": 0, "trigger_threshold": 0.4}
    status, reply = post(demo, {"id": "a", "text": "x", **options})
    assert (status, reply, Extractor.options) == (200, {"id": "a", "text": "x", "events": []}, options)
    status, reply = post(demo, {"records": ["x", {"text": "y", "spans": []}], "schema": "Sale: [Seller]"})
    assert reply[1]["spans"] == [] and "warnings" not in reply[1] and Extractor.options == {"schema": schema}
    assert post(demo, {**MARKED, "spans": "head"})[0] == 200
    assert Extractor.options == {"event_type": "Life.Die", "spans": "head"}
    for empty in (None, {}, "", " \n# none yet\n"):
        assert post(demo, {"text": "x", "schema": empty})[0] == 200 and Extractor.options == {}
    (reply,) = post(demo, [{"text": "x", "schema": schema}])[1]
    assert "'schema' was kept as a field" in reply["warnings"][0] and Extractor.options == {}


def test_every_reply_has_its_own_warnings(demo):
    for _ in range(2):
        greek, english = post(demo, [{"text": "Η βάρκα βυθίστηκε.", "warnings": "mine"}, "The boat sank."])[1]
        assert greek["warnings"][0] == "mine" and "Greek script" in greek["warnings"][1] and "warnings" not in english


def test_numbers_that_json_lacks_become_null(demo):
    status, reply = post(demo, b'{"text": "x", "price": NaN, "range": [-Infinity, 1e999, 2.5]}')
    assert (status, reply["price"], reply["range"]) == (200, None, [None, None, 2.5])


@pytest.mark.parametrize("path", ["/extract", "/gradio_api/queue/join"])
def test_a_large_body_is_refused_in_json(demo, path):
    chunks = (b"x" * 100_001 for _ in range(10))
    for body, headers in ((b"", {**JSON, "Content-Length": "1000001"}), (chunks, JSON)):
        status, reply = call(demo.server_port, path, body, headers)
        assert status == 413 and "1,000,000 bytes" in json.loads(reply)["error"]


def test_only_json_is_taken(demo):
    assert call(demo.server_port, "/extract", MARKED, {"Content-Type": "text/plain"})[0] == 415


@pytest.mark.parametrize("path", ["/extract", "/gradio_api/queue/join"])
def test_a_client_that_leaves_costs_one_line(demo, caplog, monkeypatch, path):
    monkeypatch.setattr(logging.getLogger("uvicorn.error"), "handlers", [caplog.handler])
    connection = HTTPConnection("127.0.0.1", demo.server_port)
    connection.request("POST", path, b'{"text"', {**JSON, "Content-Length": "100"})
    connection.close()
    deadline = time.monotonic() + 30
    while not caplog.records and time.monotonic() < deadline:
        time.sleep(0.01)
    assert post(demo, "x")[0] == 200
    assert caplog.messages == ["A client disconnected before it had sent its whole request"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def page(browser, demo):
    """The demo's page, which the tests share because it is slow to load. It may ask nothing of another host."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(demo.local_url)
    yield page
    page.close()
    assert [url for url in requests if not url.startswith((demo.local_url, "data:", "blob:"))] == []


def submit(page, text, event_type="Find the triggers"):
    """Fill in the form, with the type typed and left by Tab, and return the frame that the result will have."""
    page.get_by_label("Text").first.fill(text)
    page.get_by_label("Event type", exact=True).fill(event_type)
    page.keyboard.press("Tab")
    page.get_by_role("button", name="Extract", exact=True).click()
    return page.frame_locator("iframe")


def test_the_page_shows_text_as_text(page):
    result = submit(page, f"😀 It killed sailors. {SCRIPT}")
    result.locator("mark").first.wait_for()
    assert texts(result, ".text") == [f"😀 It killed sailors. {SCRIPT}"] and labels(result) == ["Die", "Victim"]
    assert [frame.evaluate("window.ran") for frame in page.frames] == [None, None]


def test_a_typed_event_type_is_used(page):
    result = submit(page, MARKED["text"], SELL)
    result.locator("h3", has_text=SELL).wait_for()
    assert texts(result, ".text") == ["A storm killed two sailors."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"refuse {SCRIPT}", f"Not extracted: cannot read refuse {SCRIPT}"),
        ("crash", "Not extracted: the server"),
        ("x" * 1_100_000, "it may hold up to 20,000 characters"),
    ],
    ids=["refused", "crashed", "large"],
)
def test_a_failure_clears_the_result(page, text, message):
    submit(page, "It killed sailors.").locator("mark").first.wait_for()
    submit(page, text)
    page.get_by_text(message).first.wait_for()
    page.get_by_role("alert").filter(has_text="Not extracted").wait_for()
    assert page.locator("iframe").count() == 0 and page.evaluate("window.ran") is None


def test_the_page_warns_of_a_foreign_script(page):
    for text in ("船沉了。", "桥塌了。"):
        submit(page, text).get_by_text(text).wait_for()
        assert "in Han script" in page.get_by_role("alert").filter(has_text="trained only on Latin").inner_text()


def test_a_long_result_has_no_scroll_bar_of_its_own(page):
    submit(page, ("It killed sailors. " + "It rained all day. " * 30 + "\n\n") * 8).locator("mark").first.wait_for()
    page.wait_for_function("document.querySelector('iframe').offsetHeight > 1000")
    page.frames[1].wait_for_function("document.documentElement.scrollHeight <= innerHeight")


def test_the_schema_can_be_edited(page):
    page.get_by_role("button", name="Business").click()
    text, schema = EXAMPLES["Business"]
    page.frame_locator("iframe").get_by_text(text).wait_for()
    assert Extractor.options == {"schema": yaml.safe_load(schema), "spans": "phrase"}

    page.fill("#schema textarea", "Wreck: [Victim]")
    page.get_by_label("Head words").check()
    submit(page, "It killed sailors.").locator("h3", has_text="Wreck").wait_for()
    assert Extractor.options == {"schema": {"Wreck": ["Victim"]}, "spans": "head"}
    page.get_by_label("Event type", exact=True).click()
    page.get_by_role("option", name="Wreck").wait_for()

    page.fill("#schema textarea", "")
    submit(page, "It killed sailors.").locator("h3", has_text=DIE).wait_for()
    assert Extractor.options == {"spans": "head"}


def test_a_model_with_fixed_types_has_no_editor(launch, browser):
    extractor = Extractor()
    extractor.takes_schema = extractor.finds_triggers = False
    extractor.processor = SimpleNamespace(schema=Extractor.processor.schema, config=SimpleNamespace(scripts=None))
    demo, page = launch(extractor, port=free_port()), browser.new_page()
    try:
        page.goto(demo.local_url)
        submit(page, MARKED["text"], SELL).locator("h3", has_text=SELL).wait_for()
        assert Extractor.options == {"event_type": SELL}
        assert not any(page.get_by_text(name).is_visible() for name in ("Schema", "Spans", "Business"))
    finally:
        demo.close()
    # The server is gone, and the old result must go too.
    submit(page, "It killed sailors.")
    page.get_by_text("Connection to the server was lost").first.wait_for()
    assert page.locator("iframe").count() == 0
    page.close()


@pytest.mark.parametrize("head", [True, False])
def test_the_command_serves_a_model(launch, build, cli, monkeypatch, head):
    from modeling_lampeae import ArgumentExtractionPipeline
    from modeling_lampeae.cli import serve

    extractor, port, replies = ArgumentExtractionPipeline(*build(find_triggers=head), device="cpu"), free_port(), []
    records, plain = [RECORDS[0], {"text": 5}], {"text": "A storm killed two sailors."}
    bodies = (MARKED, records, {**MARKED, "event_type": "Dye"}, plain, {**MARKED, "schema": {"Life.Die": []}})

    def visit():
        replies.extend(call(port, "/extract", body) for body in bodies)
        raise KeyboardInterrupt

    monkeypatch.setattr(serve, "load_extractor", lambda args: extractor)
    monkeypatch.setattr(serve, "threading", SimpleNamespace(Event=lambda: SimpleNamespace(wait=visit)))
    status, output, error = cli("serve", "--port", port)
    assert (status, output) == (130, "") and f"http://127.0.0.1:{port}/" in error
    assert [status for status, _ in replies] == [200, 200, 400, 200 if head else 400, 400]
    one, many, refusal, found, fixed = (json.loads(body) for _, body in replies)
    assert one == extractor(MARKED["text"], event_type="Life.Die") and many == extractor(records, errors="mark")
    assert refusal["error"].startswith("unknown event type") and DIE in refusal["error"]
    assert "cannot take a schema" in fixed["error"]
    assert found == extractor(plain) if head else "trigger" in found["error"]


def test_a_port_in_use(demo, cli, monkeypatch):
    monkeypatch.setattr("modeling_lampeae.cli.serve.load_extractor", lambda args: Extractor())
    status, _, error = cli("serve", "--port", demo.server_port)
    assert status == 1 and f"cannot listen on 127.0.0.1:{demo.server_port}" in error


def test_without_gradio_the_command_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    status, _, error = cli("serve")
    assert status == 1 and '".[demo]"' in error
