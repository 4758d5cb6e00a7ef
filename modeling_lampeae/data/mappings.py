"""A YAML or JSON mapping, which is what a schema and a recipe are."""

import os
from pathlib import Path
from typing import Any

import yaml

from .errors import LampeaeError


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_mapping(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the mapping in a YAML or JSON file."""
    content = Path(path).read_bytes()
    # JSON is YAML, except that it may be indented with tabs.
    return parse_mapping(content.replace(b"\t", b" ") if Path(path).suffix.lower() == ".json" else content, str(path))


def parse_mapping(content: str | bytes, name: str) -> dict[str, Any]:
    """Return the mapping in YAML text. `name` says in a message where the text is from."""
    try:
        value = yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise LampeaeError(f"{name}{line}: broken YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise LampeaeError(f"{name}: it is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        # Such as a name that looks like a date, but is none.
        raise LampeaeError(f"{name}: broken YAML: {error}") from None
    if not isinstance(value, dict) or not value:
        raise LampeaeError(f"{name}: it must hold a mapping, with lines such as `name: value`")
    return value
