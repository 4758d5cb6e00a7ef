"""The package as users get it: built, installed away from the checkout, and run with the bundled model."""

import os
import shutil
import subprocess

import pytest
from support import ROOT, from_jsonl, run_python

EXTRACT = ["extract", "--text", "A missile <t>killed</t> five civilians.", "--type", "Life.Die"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree, without what git ignores."""
    folder = tmp_path_factory.mktemp("source") / "lampeae"
    ignored = shutil.ignore_patterns(".git", ".venv", "runs", "data", "build", ".*_cache")
    # Only at the top: the package has a folder named data too.
    shutil.copytree(ROOT, folder, ignore=lambda parent, names: ignored(parent, names) if parent == str(ROOT) else ())
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "test"], ["clean", "-fdX"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_extracts(repository, tmp_path, route):
    requirement = f"git+{repository.as_uri()}"
    if route == "wheel":
        run_python("-m", "build", "--outdir", tmp_path / "dist", repository)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    site = tmp_path / "site"
    run_python("-m", "pip", "install", "--no-deps", "--target", site, requirement)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"bin", "modeling_lampeae"}
    where = run_python("-c", "import modeling_lampeae as m; print(m.__file__)", cwd=tmp_path, PYTHONPATH=site).stdout
    assert where.startswith(str(site))
    (record,) = from_jsonl(run_python(site / "bin/lampeae", *EXTRACT, cwd=tmp_path, PYTHONPATH=site).stdout)
    assert ("Victim", "five civilians") in [(a["role"], a["text"]) for a in record["events"][0]["arguments"]]


@pytest.mark.skipif(not (ROOT / ".venv/.installed").exists(), reason="make has not set up .venv")
def test_make_demo():
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    result = subprocess.run(
        ["make", "-s", "demo"], cwd=ROOT, env=environment, capture_output=True, text=True, check=True
    )
    events = [event for record in from_jsonl(result.stdout) for event in record["events"]]
    assert {"wounding", "arrested"} <= {event["trigger"]["text"] for event in events if event["arguments"]}
