"""What we publish names the versions that it needs."""

import importlib.metadata
import re

import pytest
import yaml
from support import ROOT

from modeling_lampeae.hub.remote_code import ENTRY, MIN_TRANSFORMERS, code_files

SETUP = (ROOT / "setup.py").read_text()


def test_remote_code_names_the_lowest_transformers_before_it_imports_anything(monkeypatch):
    entry = code_files("lampeae", "Lampeae")[f"{ENTRY}.py"]
    importlib.import_module("transformers")
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "4.57.1")
    with pytest.raises(ImportError, match=f"transformers>={MIN_TRANSFORMERS} is required.*4.57.1"):
        exec(entry, {})


def test_the_entry_names_every_file_so_that_transformers_4_copies_it():
    files = code_files("xgear", "XGear")
    named = re.findall(r"from \.(\w+) import", files.pop(f"{ENTRY}.py"))
    assert {f"{name}.py" for name in named} == set(files)


def test_the_package_and_the_docs_name_the_same_transformers():
    assert f'"transformers>={MIN_TRANSFORMERS},' in SETUP
    assert f"transformers {MIN_TRANSFORMERS} or later" in (ROOT / "docs/sharing.md").read_text()


@pytest.mark.parametrize("space", ["metrics/argument_extraction", "examples/space"])
def test_a_space_asks_for_versions_that_the_package_installs_on(space):
    metadata = yaml.safe_load((ROOT / space / "README.md").read_text().split("---")[1])
    assert metadata["python_version"] == re.search(r'python_requires=">=(.+)"', SETUP)[1]
    assert f'"gradio>={metadata["sdk_version"].removesuffix(".0")},' in SETUP
    assert (ROOT / space / metadata["app_file"]).is_file()
