"""pandas, Arrow, torch datasets and `Dataset.map` as inputs of the pipeline."""

import copy
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from datasets import Dataset, DatasetDict, load_from_disk
from datasets.fingerprint import Hasher
from support import DIE, RECORDS, SELL, make_backbone, run_python, spans_of
from transformers.pipelines.pt_utils import KeyDataset

from modeling_lampeae import FEATURES, LampeaeError, score, to_dataframe, to_dataset, view
from modeling_lampeae.inference.pipeline import ArgumentExtractionPipeline

TEXTS = [record["text"] for record in RECORDS[:3]]
SCHEMA = {"Sale": ["Seller"]}
EAGER = {"schema": SCHEMA, "trigger_threshold": 0.0}
batched_or_not = pytest.mark.parametrize("batched", [False, True])


@pytest.fixture(scope="module")
def reader(build, tmp_path_factory):
    """An untrained pipeline that reads plain text and takes a schema."""
    backbone = make_backbone(tmp_path_factory.mktemp("roberta"), "roberta")
    model, processor = build(reader="joint", backbone=backbone, prior=None)
    return ArgumentExtractionPipeline(model.eval(), processor, device="cpu")


def triggers(records):
    return [[(event["type"], event["trigger"]["start"]) for event in record["events"]] for record in records]


def test_a_table_gives_a_record_per_row(extractor):
    expected = extractor(RECORDS)
    table = pa.Table.from_pylist(RECORDS)
    # The frame from Arrow holds its events as numpy arrays.
    for frame in (pd.DataFrame(RECORDS), table.to_pandas(), pd.DataFrame(RECORDS).rename(columns=str.upper)):
        assert extractor(frame) == expected
        assert spans_of(frame.apply(extractor, axis=1)) == spans_of(expected)
    assert extractor(table) == extractor(pd.Series(RECORDS)) == expected
    assert extractor(table.to_pydict())["events"] == [record["events"] for record in expected]
    assert extractor(pd.DataFrame({"text": []})) == []


def test_cells_become_plain_python_and_a_missing_text_is_an_error(reader):
    frame = pd.DataFrame(
        {
            "id": [7, None, 9],
            "Text": [TEXTS[0], TEXTS[1], None],
            "language": ["en", None, "en"],
            "events": [[], np.nan, np.nan],
            "count": pd.array([1, None, 3], "Int64"),
            "vector": [np.arange(2)] * 3,
        }
    )
    found = json.loads(json.dumps(reader(frame, errors="mark", **EAGER), allow_nan=False))
    assert [(record["id"], record["count"]) for record in found] == [("7", 1), ("1", None), ("9", 3)]
    assert found[0]["events"] == [] and found[1]["events"] and found[1]["vector"] == [0, 1]
    with pytest.raises(LampeaeError, match="record '9': it has no 'text'"):
        reader(frame)


def test_the_index_names_rows_that_have_no_id(reader):
    frame = pd.DataFrame({"text": TEXTS}, index=[5, 3, 8])
    for found in (reader(frame), reader(frame["text"]), frame.apply(reader, axis=1)):
        assert [(record["id"], record["text"]) for record in found] == list(zip("538", TEXTS, strict=True))
    assert [record["id"] for record in reader(frame.set_axis([1, 1, 2]))] == ["0", "1", "2"]
    named = pd.DataFrame({"key": list("xyz"), "body": TEXTS}).set_index("key")
    assert [record["id"] for record in reader(named["body"])] == list("xyz")


def test_a_column_of_marked_strings(extractor):
    marked = pd.Series(["A storm <t>killed</t> two sailors near Brest."])
    mapped = Dataset.from_dict({"text": marked}).map(extractor, fn_kwargs={"event_type": DIE})
    for found in (extractor(marked, event_type=DIE), mapped):
        assert found[0]["text"] == TEXTS[0] and spans_of(found) == spans_of(RECORDS[:1])


def test_a_table_that_cannot_be_read_is_refused(reader):
    class Frame(list):
        columns = ("text",)

    frame = pd.DataFrame({"body": TEXTS})
    for inputs, message in [
        (frame, "no 'text' column.*body"),
        (frame.iloc[0], "no 'text' column.*body"),
        (frame.set_axis(list("xyz")).iloc[0], "no 'text' column.*body"),
        (frame.assign(Text="a", TEXT="b"), "several columns are named 'text'"),
        (frame.assign(text="a", type=DIE, trigger="a"), "read only from a file"),
        (DatasetDict(test=to_dataset(RECORDS)), "pass one of them: test"),
        (Frame(["text"]), "convert it to a pandas DataFrame"),
    ]:
        with pytest.raises(LampeaeError, match=message):
            reader(inputs, errors="mark")


def test_torch_datasets(reader):
    texts = KeyDataset(Dataset.from_dict({"body": TEXTS}), "body")
    assert list(reader(texts)) == list(reader(torch.utils.data.Subset(TEXTS, [0, 1, 2]))) == reader(TEXTS)


@batched_or_not
@pytest.mark.parametrize("kind", ["plain", "numpy", "stream"])
def test_map_replaces_gold_events_and_removes_columns(extractor, batched, kind):
    gold = Dataset.from_list([{**record, "source": "x", "page": 1} for record in RECORDS])
    given = {"plain": gold, "numpy": gold.with_format("numpy"), "stream": gold.to_iterable_dataset()}[kind]
    expected = extractor(RECORDS)
    for removed, kept in [(["source"], {"page"}), (gold.column_names, set())]:
        found = list(given.map(extractor, batched=batched, remove_columns=removed).with_format(None))
        assert set(found[0]) == {"id", "text", "events", *kept}
        assert spans_of(found) == spans_of(expected) and "score" in found[0]["events"][0]["arguments"][0]
        assert score(RECORDS, found) == score(RECORDS, expected)


@batched_or_not
def test_map_after_many_rows_without_event_argument_or_error(extractor, batched):
    bad_event = {**RECORDS[0], "events": [{**RECORDS[0]["events"][0], "type": "Unknown"}]}
    rows = [RECORDS[4]] * 1001 + [RECORDS[3], RECORDS[0], bad_event, {**RECORDS[4], "text": None}]
    given = Dataset.from_list(rows).remove_columns("id")
    found = given.map(extractor, batched=batched, fn_kwargs={"errors": "mark"})
    assert found.features == {name: FEATURES[name] for name in ("text", "events", "error")}
    last = found.select(range(1000, 1005))
    assert spans_of([last[2]]) == spans_of(RECORDS[:1])
    assert "Unknown" in last[3]["events"][0]["error"] and "no 'text'" in last[4]["error"]
    assert {"sailors", "Brest"} <= set(to_dataframe(last)["argument"])
    assert "sailors" in view(last)._repr_html_()


@batched_or_not
@pytest.mark.parametrize("stream", [False, True])
def test_map_takes_options_and_makes_up_no_ids(reader, batched, stream):
    given = Dataset.from_dict({"Text": TEXTS})
    found = list((given.to_iterable_dataset() if stream else given).map(reader, batched=batched, fn_kwargs=EAGER))
    assert set(found[0]) == {"Text", "text", "events"}
    assert triggers(found) == triggers(reader(TEXTS, **EAGER)) and triggers(found)[0]


def test_a_mapped_row_reads_as_plain_python(extractor):
    def count(row):
        found = extractor(row, errors="mark")
        assert json.loads(json.dumps(found)) == copy.deepcopy(found) == found
        assert "error" not in found and found.get("error") is None and found["page"] == 1
        return {"n": len(found["events"])}

    def edit(row):
        found = extractor(row)
        del found["events"][1:]
        return found

    given = Dataset.from_list([{**record, "page": 1} for record in RECORDS])
    assert list(given.map(count)["n"]) == [len(record["events"]) for record in RECORDS]
    assert [event["type"] for event in given.map(edit)[2]["events"]] == [SELL]


def test_the_cache_of_map_serves_only_the_same_model_and_options(reader, tmp_path):
    Dataset.from_dict({"text": TEXTS}).save_to_disk(tmp_path / "texts")
    given = load_from_disk(tmp_path / "texts")

    def cache(pipeline, **options):
        return given.map(pipeline, batched=True, fn_kwargs=options).cache_files[0]["filename"]

    weights, threshold, schema = (copy.deepcopy(reader) for _ in range(3))
    next(weights.model.parameters()).data[0] += 1
    threshold.processor.config.threshold = 0.123
    schema.processor = schema.processor.with_settings(type(reader.processor.schema).from_dict(SCHEMA))
    assert len({Hasher.hash(other) for other in (copy.deepcopy(reader), weights, threshold, schema)}) == 4
    files = [cache(reader), cache(reader, schema=SCHEMA), cache(reader, threshold=0.9), cache(weights)]
    assert len(set(files)) == 4 and cache(reader) == files[0]
    with pytest.raises(LampeaeError, match="would not notice"):
        cache(reader, schema=tmp_path / "schema.yaml")


REMOTE = """
import sys; sys.modules["modeling_lampeae"] = None
import datasets, pandas, transformers
extractor = transformers.pipeline(model=sys.argv[1], trust_remote_code=True, device="cpu")
frame = pandas.DataFrame({"text": ["It rained."], "events": [[]]})
print(extractor(frame)[0]["text"], datasets.Dataset.from_pandas(frame).map(extractor).features["events"])
"""


def test_tables_as_remote_code(trained, tmp_path):
    printed = run_python("-c", REMOTE, trained, cwd=tmp_path, HF_HOME=tmp_path, HF_HUB_OFFLINE=1).stdout
    assert printed.strip() == f"It rained. {FEATURES['events']}"
