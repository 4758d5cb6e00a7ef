import copy
from itertools import count, islice

import pytest
from support import DIE, RECORDS, spans_of
from transformers import AutoProcessor, Pipeline

from modeling_lampeae import LampeaeError, load, to_dataset

GOOD = RECORDS[0]["events"][0]


def test_a_marked_string_gives_a_record(extractor):
    assert isinstance(extractor, Pipeline) and extractor.task == "event-argument-extraction"
    found = extractor("A storm <t>killed</t> two sailors near Brest.", event_type="life:die")
    assert (found["text"], found["events"][0]["type"]) == (RECORDS[0]["text"], DIE)
    assert spans_of([found]) == spans_of(RECORDS[:1])


def test_the_output_has_the_shape_of_the_input(extractor):
    assert extractor([]) == []
    assert isinstance(extractor(RECORDS[0]), dict)
    assert extractor.run_single(RECORDS[0], {}, {}, {}) == extractor(RECORDS[0])
    assert spans_of(extractor(RECORDS)) == spans_of(RECORDS)
    for iterable in (tuple(RECORDS), to_dataset(RECORDS)):
        results = extractor(iterable)
        assert iter(results) is results
        assert list(results) == extractor(RECORDS)


def test_an_endless_stream_is_read_lazily(extractor):
    results = extractor({**RECORDS[0], "id": number} for number in count())
    assert [record["id"] for record in islice(results, 3)] == ["0", "1", "2"]


def test_other_fields_pass_through_and_old_results_are_replaced(extractor):
    event = {**GOOD, "type": "Life.Die", "arguments": "junk", "error": "old", "note": [1]}
    given = {**RECORDS[0], "error": "old", "source": {"x": None}, "events": [event]}
    before = copy.deepcopy(given)
    found = extractor(given)
    assert given == before
    assert spans_of([found]) == spans_of(RECORDS[:1])
    del found["events"][0]["arguments"]
    events = [{"type": "Life.Die", "trigger": GOOD["trigger"], "note": [1]}]
    assert found == {**RECORDS[0], "source": {"x": None}, "events": events}


def test_t_tags_in_a_record_are_text(extractor):
    text = "<t>A</t> storm killed"
    assert extractor({"text": text, "events": [{"type": DIE, "trigger": {"text": "killed"}}]})["text"] == text


def test_faults_raise_or_are_marked(extractor):
    mixed = {**RECORDS[0], "events": [{**GOOD, "type": "Life.Dye"}, GOOD, {**GOOD, "trigger": {"start": 9}}, 7]}
    records = [RECORDS[1], mixed, None, {"text": 7}, RECORDS[2]]
    stream = extractor(iter(records))
    assert next(stream)["id"] == "b"
    with pytest.raises(LampeaeError, match=f"record 'a': event 0: unknown event type 'Life.Dye'.*{DIE}"):
        next(stream)
    found = extractor(records, errors="mark")
    assert ["error" in record for record in found] == [False, False, True, True, False]
    assert [sorted({"error", "arguments"} & set(event)) for event in found[1]["events"]] == [
        ["error"],
        ["arguments"],
        ["error"],
        ["error"],
    ]
    assert spans_of([found[0], found[4]]) == spans_of(RECORDS[1:3])


def test_misuse_is_refused(extractor):
    with pytest.raises(TypeError, match="eventtype"):
        extractor("a", eventtype=DIE)
    with pytest.raises(LampeaeError, match="'raise' or 'mark'"):
        extractor(RECORDS, errors="ignore")
    with pytest.raises(LampeaeError, match="goes with strings"):
        extractor(RECORDS, event_type=DIE)


def test_limits_can_be_overridden_at_load(trained):
    found = load(trained, window=1, threshold=0.0)(RECORDS[0])["events"][0]["arguments"]
    assert found and all(argument["text"] in "storm killed two" for argument in found)
    assert load(trained, threshold=1.0)(RECORDS[0])["events"][0]["arguments"] == []


def test_a_processor_saved_alone_loads(extractor, tmp_path):
    extractor.processor.save_pretrained(tmp_path)
    assert AutoProcessor.from_pretrained(tmp_path).schema.to_dict() == extractor.processor.schema.to_dict()
