"""Exports an architecture's code into a checkpoint, so that the checkpoint loads where this package is not installed.

transformers needs remote code to be flat. So `models/lampeae/config.py` is written as `models_lampeae_config.py`, with
its imports rewritten. A module that is exported may import from this package only as `from .module import name`.
"""

import os
import re
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

TASK = "event-argument-extraction"
# transformers fetches only the files that a class's module imports. With every class behind one module, a model that
# was loaded as remote code has all of the files, and can be saved again.
ENTRY = "auto_classes"
MIN_TRANSFORMERS = "5.27"
_ENTRY_CODE = """from transformers.utils.versions import require_version

require_version("transformers>={version}", "Upgrade it with: pip install --upgrade transformers")

{classes}

# transformers 4 copies only the files that are named here, and without the others it would fail before the check above.
if False:
{modules}
"""
_PIPELINE = "ArgumentExtractionPipeline"
_RELATIVE_IMPORT = re.compile(r"^(\s*from )(\.[\w.]*)(?= import )", re.MULTILINE)


def remote_code_entries(class_prefix: str) -> dict[str, Any]:
    """Return the entries of `config.json` that point transformers at the code."""
    suffixes = {"AutoConfig": "Config", "AutoModel": "ForArgumentExtraction", "AutoProcessor": "Processor"}
    return {
        "auto_map": {auto: f"{ENTRY}.{class_prefix}{suffix}" for auto, suffix in suffixes.items()},
        "custom_pipelines": {TASK: {"impl": f"{ENTRY}.{_PIPELINE}", "pt": ["AutoModel"]}},
    }


def code_files(model_type: str, class_prefix: str) -> dict[str, str]:
    """Return the name and content of each file that a checkpoint of this architecture needs."""
    entry = Path(__file__).with_name(f"{ENTRY}.py")
    if entry.exists():
        # This is itself remote code, so the files are already flat.
        files = map(Path, [entry, *get_relative_import_files(entry)])
        return {file.name: file.read_text(encoding="utf-8") for file in files}
    classes = {
        "inference.pipeline": _PIPELINE,
        f"models.{model_type}.config": f"{class_prefix}Config",
        f"models.{model_type}.model": f"{class_prefix}ForArgumentExtraction",
        f"models.{model_type}.processor": f"{class_prefix}Processor",
    }
    sources: dict[str, str] = {}
    for module in classes:
        _add_flattened(module, sources)
    sources[ENTRY] = _ENTRY_CODE.format(
        version=MIN_TRANSFORMERS,
        classes="\n".join(f"from .{_flat(module)} import {name}" for module, name in classes.items()),
        modules="\n".join(f"    from .{module} import *" for module in sorted(sources)),
    )
    return {f"{name}.py": source for name, source in sources.items()}


def export_code(folder: str | os.PathLike[str], model_type: str, class_prefix: str) -> None:
    """Write an architecture's remote code into `folder`."""
    os.makedirs(folder, exist_ok=True)
    for name, source in code_files(model_type, class_prefix).items():
        Path(folder, name).write_text(source, encoding="utf-8", newline="\n")


def _flat(module: str) -> str:
    return module.replace(".", "_")


def _add_flattened(module: str, sources: dict[str, str]) -> None:
    """Add `module`, and every module of the package that it imports, to `sources`."""
    if _flat(module) in sources:
        return
    imported = []

    def rewrite(statement: re.Match[str]) -> str:
        imported.append(resolve_name(statement[2], f"root.{module}".rpartition(".")[0]).removeprefix("root."))
        return f"{statement[1]}.{_flat(imported[-1])}"

    file = Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py")
    sources[_flat(module)] = _RELATIVE_IMPORT.sub(rewrite, file.read_text(encoding="utf-8"))
    for other in imported:
        _add_flattened(other, sources)
