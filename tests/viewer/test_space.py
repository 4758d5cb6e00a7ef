"""The demo as a Hub Space: its requirements, and its app in a browser."""

import ast
import os
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import yaml
from support import ROOT, make_backbone
from test_demo import free_port, post, submit
from test_viewer import chromium, need, texts

from modeling_lampeae import ArgumentExtractionPipeline
from modeling_lampeae.viewer.examples import EXAMPLES

SPACE = ROOT / "examples/space"


@pytest.fixture(autouse=True)
def gradio():
    need(find_spec("gradio"), "Gradio")


def test_the_space_asks_for_what_the_package_needs():
    nodes = ast.walk(ast.parse((ROOT / "setup.py").read_text()))
    given = {node.arg: node.value for node in nodes if isinstance(node, ast.keyword)}
    lines = [line for line in (SPACE / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    assert sorted(lines) == sorted(ast.literal_eval(given["install_requires"])), "copy setup.py's install_requires"


@pytest.mark.parametrize(("space", "host"), [(None, "127.0.0.1"), ("owner/name", "0.0.0.0")])
def test_the_space_is_open_only_on_the_hub(monkeypatch, space, host):
    started, running = [], SimpleNamespace(local_url="", block_thread=lambda: None)
    monkeypatch.setattr("modeling_lampeae.inference.loading.load", lambda name: name)
    monkeypatch.setattr("modeling_lampeae.viewer.server.launch", lambda *a, **k: started.append((a, k)) or running)
    monkeypatch.setattr(os, "environ", {"MODEL": "owner/model", **({"SPACE_ID": space} if space else {})})
    runpy.run_path(SPACE / "app.py", run_name="__main__")
    assert started == [(("owner/model",), {"host": host})]


def test_the_app_serves_a_model_with_any_schema(build, tmp_path):
    """The Space is put together as its README says, and runs on this machine only."""
    space, port = shutil.copytree(SPACE, tmp_path / "space"), free_port()
    shutil.copytree(ROOT / "modeling_lampeae", space / "modeling_lampeae", ignore=shutil.ignore_patterns("pretrained"))
    model = build(reader="joint", backbone=make_backbone(tmp_path / "backbone", "roberta"), prior=None)
    model[0].config.learnt_spans = ["phrase", "head"]
    extractor = ArgumentExtractionPipeline(*model, device="cpu")
    extractor.save_pretrained(tmp_path / "model")
    environment = {name: value for name, value in os.environ.items() if name not in ("SPACE_ID", "PYTHONPATH")}
    environment |= {"MODEL": str(tmp_path / "model"), "GRADIO_SERVER_PORT": str(port), "OMP_NUM_THREADS": "1"}
    with subprocess.Popen([sys.executable, "app.py"], cwd=space, env=environment, stdout=subprocess.PIPE) as app:
        try:
            assert app.stdout.readline().decode().strip() == f"Serving http://127.0.0.1:{port}/"
            server = SimpleNamespace(server_port=port)
            for text, schema in EXAMPLES.values():
                options = {"spans": "head", "trigger_threshold": 1}
                reply = post(server, {"text": text, "schema": schema, **options})
                assert reply == (200, extractor(text, schema=yaml.safe_load(schema), **options))
            for options in ({"schema": {"Sale": 5}}, {"types": ["Nothing"]}):
                status, reply = post(server, {"text": "It sold.", **options})
                assert status == 400 and ("Sale" if "schema" in options else "Nothing") in reply["error"]
            with chromium() as browser:
                page = browser.new_page()
                page.goto(f"http://127.0.0.1:{port}/")
                page.fill("#schema textarea", "Wreck: [Ship, Place]")
                result = submit(page, "A ferry <t>sank</t> near Brest.", "wreck")
                result.locator("h3", has_text="Wreck").wait_for()
                assert texts(result, ".text") == ["A ferry sank near Brest."]
        finally:
            app.kill()
