"""Trains each recipe of a study with each seed, and prints a table of the scores' mean and standard deviation.

    python examples/run_experiments.py examples/experiments/ablations.yaml --train FILE --test FILE --output DIR

Run the same command again to finish an interrupted study, or in a second process to share the work. Finished runs are
skipped. Flags that are not listed here go to `lampeae train`.
"""

import argparse
import hashlib
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from filelock import FileLock, Timeout

import modeling_lampeae as lampeae
from modeling_lampeae.data.mappings import read_mapping
from modeling_lampeae.data.output_files import output_file

METRICS = {"arg_i": "Arg-I", "arg_c": "Arg-C"}


def read_study(args: argparse.Namespace) -> Iterator[tuple[str, dict[str, Any], list[int]]]:
    """Yield each chosen recipe's name, settings and seeds."""
    study = read_mapping(args.study)
    recipes = study.get("recipes")
    if not isinstance(recipes, dict) or study.keys() - {"recipes", "common", "seeds"}:
        raise lampeae.LampeaeError(f"{args.study}: a study has 'recipes', by name, and may have 'common' and 'seeds'")
    recipes = {str(name): recipe for name, recipe in recipes.items()}
    for name in args.only or recipes:
        if name not in recipes:
            raise lampeae.LampeaeError(f"{args.study} has no recipe {name!r}; it has {', '.join(recipes)}")
        recipe = recipes[name]
        own = read_mapping(str(Path(args.study).parent / recipe)) if isinstance(recipe, str) else recipe or {}
        settings = {"seeds": study.get("seeds", [1, 2, 3]), **study.get("common", {}), **own}
        seeds = settings.pop("seeds")
        yield name, settings, args.seeds or (seeds if isinstance(seeds, list) else [seeds])


def digest(records: Any) -> str:
    return hashlib.sha256(json.dumps(records, sort_keys=True, default=str).encode()).hexdigest()[:16]


def write_json(path: Path, *values: Any) -> None:
    with output_file(str(path)) as file:
        file.writelines(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def train(folder: Path, plan: dict[str, Any], args: argparse.Namespace) -> None:
    """Train a run, or finish it. A folder is never reused for another plan."""
    if not (folder / "plan.json").exists():
        write_json(folder / "plan.json", plan)
    stored = json.loads((folder / "plan.json").read_bytes())
    for part in plan:
        if stored[part] != plan[part]:
            raise lampeae.LampeaeError(f"{folder} was started with other {part}; delete it, or choose another output")
    if not (folder / "model/config.json").exists():
        write_json(folder / "recipe.json", plan["settings"])
        data = [
            part for name in ("train", "dev", "schema") if vars(args)[name] for part in (f"--{name}", vars(args)[name])
        ]
        own = ["--recipe", folder / "recipe.json", "--output", folder / "model", "--resume_from_checkpoint", "last"]
        command = [sys.executable, "-m", "modeling_lampeae", "train", *data, *own, *plan["flags"]]
        if subprocess.run(command, stdout=sys.stderr).returncode:
            raise lampeae.LampeaeError(f"training failed in {folder}")


def predict(folder: Path, tests: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a run's scores on each test file. Its predictions are made once, and kept."""
    extractor = None
    for name, gold in tests.items():
        path = folder / f"{name}-{digest(gold)}.jsonl"
        if not path.exists():
            extractor = extractor or lampeae.load(folder / "model")
            write_json(path, *extractor(gold, errors="mark"))
        yield lampeae.score(map(json.loads, path.read_bytes().splitlines()), gold, heads=False)


def table(results: dict[str, dict[int, list[dict[str, Any]]]], tests: list[str]) -> str:
    def cell(values: list[float]) -> str:
        return f"{100 * mean(values):.1f}" + (f" ± {100 * stdev(values):.1f}" if len(values) > 1 else "")

    columns = [(index, metric) for index in range(len(tests)) for metric in METRICS]
    rows = [
        ["Recipe", "Seeds", *(f"{tests[i]} {METRICS[metric]}" for i, metric in columns)],
        ["---"] * (len(columns) + 2),
    ]
    for name, runs in results.items():
        cells = (cell([run[i][metric]["f1"] for run in runs.values()]) for i, metric in columns)
        rows.append([name, ", ".join(map(str, runs)), *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def run_study(args: argparse.Namespace, flags: list[str]) -> str:
    recipes = list(read_study(args))
    tests = {Path(file).name.partition(".")[0]: list(lampeae.read(file)) for file in args.test}
    if len(tests) < len(args.test):
        raise lampeae.LampeaeError("the test files need different names")
    data = digest(
        [
            *(file and list(lampeae.read(file)) for file in (args.train, args.dev)),
            args.schema and Path(args.schema).read_bytes(),
        ]
    )
    results: dict[str, dict[int, list[dict[str, Any]]]] = {}
    for name, settings, seeds in recipes:
        for seed in seeds:
            folder = Path(args.output, name, f"seed-{seed}")
            folder.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(folder / ".lock", timeout=0):
                    train(folder, {"settings": {**settings, "seed": seed}, "flags": flags, "data": data}, args)
                    results.setdefault(name, {})[seed] = list(predict(folder, tests))
            except Timeout:
                print(f"{folder} is left out: another process is running it", file=sys.stderr)
    return table(results, list(tests))


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter, allow_abbrev=False)
    parser.add_argument("study", help="a YAML file of recipes and seeds")
    parser.add_argument("--train", required=True, metavar="FILE")
    parser.add_argument("--dev", metavar="FILE", help="by default, documents are held out of the training file")
    parser.add_argument("--schema", metavar="FILE")
    parser.add_argument("--test", required=True, nargs="+", metavar="FILE", help="the gold that the table scores")
    parser.add_argument("--output", required=True, metavar="DIR")
    parser.add_argument("--only", nargs="+", metavar="RECIPE", help="run only these")
    parser.add_argument("--seeds", nargs="+", type=int, metavar="N", help="in place of the study's")
    args, flags = parser.parse_known_args()
    if any(flag.partition("=")[0] == "--seed" for flag in flags):
        parser.error("give --seeds, since --seed would make all runs alike")
    try:
        print(run_study(args, flags))
    except (lampeae.LampeaeError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
