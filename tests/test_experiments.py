"""examples/run_experiments.py and its studies."""

import importlib.util
import json
import shutil
import subprocess
from argparse import Namespace

import pytest
from filelock import FileLock
from support import ROOT

from modeling_lampeae import LampeaeError
from modeling_lampeae.cli import main, train

spec = importlib.util.spec_from_file_location("run_experiments", ROOT / "examples/run_experiments.py")
experiments = importlib.util.module_from_spec(spec)
spec.loader.exec_module(experiments)

STUDY = "seeds: [1, 2]\ncommon: {max_steps: 4, save_steps: 2, anchors: static}\nrecipes:\n  a: {}\n  b: b.yaml\n"


@pytest.fixture
def study(tmp_path, gold_file, backbone, monkeypatch):
    """Run a small study with training in this process. Its `trained` lists the runs that were started."""
    (tmp_path / "study.yaml").write_text(STUDY)
    (tmp_path / "b.yaml").write_text("window: 3\nseeds: 7\n")

    def in_process(command, **options):
        run.trained.append(command[command.index("--output") + 1])
        return subprocess.CompletedProcess(command, main(list(map(str, command[3:]))))

    def run(**changes):
        run.trained = []
        given = {"train": str(gold_file), "test": [gold_file], "output": tmp_path / "out", **changes}
        args = Namespace(
            **{**dict.fromkeys(("dev", "schema", "only", "seeds")), **given}, study=tmp_path / "study.yaml"
        )
        return experiments.run_study(args, ["--backbone", backbone, "--bf16", "false"])

    monkeypatch.setattr(experiments, "subprocess", Namespace(run=in_process))
    return run


def test_a_study_resumes_skips_and_refuses_other_settings(study, tmp_path, caplog):
    table = study()
    assert [row.split(" | ")[:2] for row in table.splitlines()[2:]] == [["| a", "1, 2"], ["| b", "7"]]
    assert json.loads((tmp_path / "out/b/seed-7/model/config.json").read_text())["window"] == 3
    assert (study(), study.trained) == (table, [])

    cut = tmp_path / "out/a/seed-2"
    for file in (cut / "model/config.json", *cut.glob("*.jsonl")):
        file.unlink()
    shutil.rmtree(cut / "model/checkpoint-4")
    assert (study(), study.trained) == (table, [cut / "model"])
    assert "checkpoint-2" in caplog.text

    with FileLock(cut / ".lock"):
        assert "| a | 1 |" in study()
    (tmp_path / "b.yaml").write_text("window: 4\nseeds: 7\n")
    with pytest.raises(LampeaeError, match="started with other settings"):
        study()
    with pytest.raises(LampeaeError, match="no recipe 'c'"):
        study(only=["c"])


def test_the_table_gives_mean_and_deviation():
    def run(f1):
        return [{"arg_i": {"f1": 0.7}, "arg_c": {"f1": f1}}]

    rows = experiments.table({"a": {1: run(0.5), 2: run(0.6), 3: run(0.7)}, "b": {1: run(0.5)}}, ["test"]).splitlines()
    assert rows[2:] == ["| a | 1, 2, 3 | 70.0 ± 0.0 | 60.0 ± 10.0 |", "| b | 1 | 70.0 | 50.0 |"]


@pytest.mark.parametrize("path", sorted((ROOT / "examples/experiments").iterdir()), ids=lambda path: path.stem)
def test_every_shipped_recipe_has_valid_settings(path, tmp_path):
    recipes = list(experiments.read_study(Namespace(study=path, only=None, seeds=None)))
    assert len(recipes) > 1
    for _, settings, seeds in recipes:
        assert {"backbone", "anchors"} <= settings.keys()
        flags = [*train._recipe_flags({**settings, "seed": seeds[0]}, path), "--output_dir", str(tmp_path)]
        assert train._settings_parser().parse_args_into_dataclasses(flags)[1].seed == seeds[0]
