import copy

import pytest
from support import RECORDS

from modeling_lampeae import LampeaeError
from modeling_lampeae.data.records import check_gold, check_record, from_marked_text

TEXT = "He killed and killed, unkilled."


def with_event(**fields):
    return {"text": TEXT, "events": [{"type": "T", "trigger": {"start": 3, "end": 9}, **fields}]}


def test_defaults_are_filled_and_other_fields_pass_through():
    raw = {**with_event(note=None, arguments=None), "id": None, "doc_id": 7, "words": None, "source": {"a": [1]}}
    before = copy.deepcopy(raw)
    trigger = {"start": 3, "end": 9, "text": "killed"}
    events = [{"type": "T", "trigger": trigger, "note": None}]
    assert check_record(raw, 4) == {"id": "4", "doc_id": "7", "text": TEXT, "source": {"a": [1]}, "events": events}
    assert raw == before


def test_a_checked_record_is_unchanged():
    assert [check_record(record, 0) for record in RECORDS] == RECORDS


def test_a_trigger_can_be_its_text_alone():
    checked = check_record(with_event(trigger={"text": "He"}), 0)
    assert checked["events"][0]["trigger"] == {"start": 0, "end": 2, "text": "He"}


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ([], "must be an object"),
        ({"Text": "a"}, "rename 'Text'"),
        ({"text": 3}, "must be a string"),
        ({"text": "a\ud83d"}, "surrogate pair at offset 1"),
        ({"text": "a", "events": {}}, "must be a list"),
        ({"text": "a", "words": [[0, 2]]}, "outside the text"),
        ({"text": "a", "words": ["abc"]}, "list of"),
        (with_event(type=" "), "'type' is empty"),
        (with_event(trigger={"text": "killed"}), "2 times, at 3:9, 14:20"),
        (with_event(trigger={"text": "kill"}), "not a whole word"),
        (with_event(trigger={"start": 3, "end": 99}), "out of range"),
        (with_event(trigger={"start": -3, "end": 2}), "out of range"),
        (with_event(trigger={"start": "3", "end": 9}), "must be an integer"),
        (with_event(trigger={"start": 3.5, "end": 9.0}), "'start' must be an integer"),
        (with_event(trigger={"start": True, "end": 9}), "must be an integer"),
        (with_event(trigger={"start": 3, "end": 9, "text": "Killed"}), "offsets 3:9 hold 'killed'"),
        (with_event(arguments=[{"start": 0, "end": 2}]), "event 0: argument 0: it has no 'role'"),
    ],
)
def test_faults_are_named(raw, message):
    with pytest.raises(LampeaeError, match=message):
        check_record(raw, 0)


@pytest.mark.parametrize("raw", [{"text": TEXT}, with_event(), with_event(arguments=None)])
def test_unlabelled_records_are_no_gold(raw):
    with pytest.raises(LampeaeError, match="unlabelled"):
        check_gold(check_record(raw, 0))


def test_marked_text():
    record = from_marked_text("😀 He <t> killed</t>\nit </s>", "T")
    assert record["text"] == "😀 He  killed\nit </s>"
    assert record["events"][0]["trigger"] == {"start": 6, "end": 12, "text": "killed"}


@pytest.mark.parametrize("text", ["none", "<t>a</t> <t>b</t>", "</t>a<t>", "<t>a"])
def test_marked_text_needs_one_trigger(text):
    with pytest.raises(LampeaeError, match="exactly one trigger"):
        from_marked_text(text, "T")
