"""Output on a full disk, in a legacy encoding, and under Windows' rules for open files."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import record, write_jsonl

from modeling_lampeae.cli import main
from modeling_lampeae.data.output_files import staged
from modeling_lampeae.inference import journal

FULL, NO_SPACE = "/dev/full", os.strerror(errno.ENOSPC)
needs_full_device = pytest.mark.skipif(not os.path.exists(FULL), reason="there is no device that is always full")


@needs_full_device
@pytest.mark.parametrize("kind", ["records", "csv", "parquet"])
def test_a_full_disk_names_the_output(cli, gold_file, kind):
    status, _, message = cli("convert", gold_file, "--output", FULL, "--to", kind)
    assert (status, message) == (1, f"lampeae convert: {FULL}: {NO_SPACE}\n")


@needs_full_device
@pytest.mark.parametrize("command", [["inspect"], ["convert", "--output", "-"]])
def test_a_full_disk_names_standard_output(gold_file, command):
    line, environment = [sys.executable, "-m", "modeling_lampeae", *command, gold_file], {"PYTHONUNBUFFERED": ""}
    with open(FULL, "w") as full:
        result = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True, env=os.environ | environment)
    assert result.returncode == 1 and result.stderr.endswith(f"lampeae {command[0]}: standard output: {NO_SPACE}\n")


@needs_full_device
def test_a_full_disk_names_the_partial_output(cli, gold_file, trained, tmp_path):
    (partial := tmp_path / "out.jsonl.partial").symlink_to(FULL)
    status, _, message = cli("extract", gold_file, "--model", trained, "--output", tmp_path / "out.jsonl")
    assert status == 1 and f"{partial}: {NO_SPACE}" in message


def test_a_full_disk_names_a_models_folder(tmp_path):
    with pytest.raises(OSError, match=NO_SPACE) as caught, staged(tmp_path):
        # safetensors and tokenizers report it like this, and not as an OSError.
        raise Exception(f"I/O error: {NO_SPACE} (os error 28)")
    assert caught.value.filename == str(tmp_path) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("terminal", "shown"), [(False, "死者".encode()), (True, rb"\u6b7b\u8005")])
def test_output_works_under_cp1252(tmp_path, monkeypatch, terminal, shown):
    gold = write_jsonl(tmp_path / "gold", [record("a", "渔民死亡", ("死", "死亡", ("死者", "渔民")))])
    stdout = io.TextIOWrapper(io.BytesIO(), "cp1252")
    stdout.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stdout", stdout)
    assert main(["inspect", str(gold)]) == 0
    assert shown in stdout.buffer.getvalue()


def test_on_windows_an_early_error_closes_the_log_before_deleting_it(tmp_path, monkeypatch):
    output, unlink = journal.Journal(str(tmp_path / "out.jsonl")), Path.unlink

    def unlink_as_windows_does(path, **options):
        if path == output.state and not output._log.closed:
            raise PermissionError("the file is being used by another process")
        unlink(path, **options)

    monkeypatch.setattr(journal, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "unlink", unlink_as_windows_does)
    with pytest.raises(ValueError, match="the first cause"), output.locked():
        output.start({})
        raise ValueError("the first cause")
    assert not list(tmp_path.iterdir())
