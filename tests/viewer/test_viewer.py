"""The view: what it says, in Python, and what it shows, in headless Chromium."""

import json
import os
import random
import re
import shutil
from collections import Counter
from contextlib import contextmanager
from importlib.util import find_spec

import pytest
from support import DIE, RECORDS, SELL, UNSPACED, awkward_text, event, record, run_python, write_jsonl

from modeling_lampeae import LampeaeError, score, view
from modeling_lampeae.viewer.content import page_content
from modeling_lampeae.viewer.passages import passage_ends

SCRIPT = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!-- ${1} $data &amp;\""
TEXT = "The old farmer sold his grey mare, and then died in Cork."
GOLD = [RECORDS[2], RECORDS[0]]
PREDICTED = record(
    "c",
    TEXT,
    ("transaction:sell", "sold", ("seller", "farmer"), ("Goods", "mare")),
    ("Life.Marry", "then", ("Place", "Cork")),
)
PREDICTED["events"][0]["arguments"][0]["score"] = 0.6
PREDICTED["events"][1]["trigger"]["score"] = 0.3


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("LAMPEAE_REQUIRE_BROWSER") else pytest.skip)(f"{what} is not installed")
    return found


@contextmanager
def chromium():
    path = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    need(find_spec("playwright"), "Playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Open a page from a file. It may raise no error and ask for nothing else."""
    file, unwanted = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: unwanted.append(error),
        "console": lambda message: message.type == "error" and unwanted.append(message.text),
        "request": lambda request: request.url != file.as_uri() and unwanted.append(request.url),
    }
    for name, listener in listeners.items():
        tab.on(name, listener)

    def open_page(html, width=1280, height=720):
        tab.set_viewport_size({"width": width, "height": height})
        file.write_text(html, encoding="utf-8")
        tab.goto(file.as_uri())
        return tab

    yield open_page
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert unwanted == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def labels(page):
    found = page.locator(".text .tag").evaluate_all("tags => tags.map(tag => tag.dataset.label)")
    return [label.replace("\xa0", " ") for label in found]


def summary(page):
    return texts(page, "#summary > span")


def random_record(generator, name):
    def span():
        start = generator.randrange(2)
        return {"start": start, "end": start + 1, "score": generator.random()}

    def some(make):
        return [make() for _ in range(generator.randrange(5))]

    def make_event():
        arguments = some(lambda: {"role": generator.choice(["Victim", "victim", "Place"]), **span()})
        invented = some(lambda: {"role": "Place", "text": generator.choice("xy")})
        found = {"type": generator.choice(["Life.Die", "life:die", "Sale"]), "trigger": span(), "arguments": arguments}
        return {**found, "not_in_passage": invented}

    return {"id": name, "text": "ab", "events": some(make_event)}


def test_marks_agree_with_the_strict_protocol():
    generator = random.Random(0)
    predicted, gold = ([random_record(generator, str(i)) for i in range(size)] for size in (190, 200))
    triggers = [mark for shown in page_content(predicted[::-1], gold)["records"] for mark in shown["events"]]
    arguments = [mark for trigger in triggers for mark in trigger["arguments"]]
    scores = score(predicted, gold, heads=False)
    for name, marks in (("trig_c", triggers), ("arg_c", arguments)):
        counts = Counter(mark["status"] for mark in marks)
        assert counts["correct"] == scores[name]["correct"] > 0
        assert counts["correct"] + counts["spurious"] == scores[name]["predicted"]
        assert counts["correct"] + counts["missed"] == scores[name]["gold"]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{**PREDICTED, "id": "z"}], "the gold has no record with this id"),
        ([{"id": "c", "text": "Another.", "events": []}], "its text differs"),
        ([PREDICTED, PREDICTED], "its id is repeated"),
        ("events.jsonl", "`read` opens a file"),
    ],
)
def test_records_that_cannot_be_paired_are_refused(records, message):
    with pytest.raises(LampeaeError, match=message):
        view(records, GOLD)


@pytest.mark.parametrize("piece", ["", "x", " ", "\n", "One. Two ", "死亡。", "e\u0301", "\u0301"])
def test_passages_cover_the_text(piece):
    text = piece * 3000
    ends = passage_ends(text)
    assert ends[-1] == len(text) and ends == sorted(set(ends))
    assert all(end - start <= 900 for start, end in zip([0, *ends], ends, strict=False))
    assert all(text[:end].endswith({"One. Two ": ". "}.get(piece, piece)) for end in ends[:-1])


def test_the_command_needs_neither_torch_nor_gradio(tmp_path, gold_file):
    code = (
        "import sys; sys.modules.update(torch=None, gradio=None); from modeling_lampeae.cli import main; exit(main())"
    )
    predicted, page = write_jsonl(tmp_path / "predicted", [PREDICTED]), tmp_path / "page.html"
    result = run_python("-c", code, "view", predicted, "--gold", gold_file, "--output", page)
    assert "5 of 6 gold records have no prediction" in result.stderr
    assert page.read_text(encoding="utf-8") == view(PREDICTED, RECORDS).html


@pytest.mark.parametrize("output", ["predicted", "gold"])
def test_the_output_is_never_an_input(cli, tmp_path, output):
    predicted, gold = (write_jsonl(tmp_path / name, GOLD) for name in ("predicted", "gold"))
    before = (tmp_path / output).read_bytes()
    status, _, error = cli("view", predicted, "--gold", gold, "--output", tmp_path / output)
    assert status == 1 and "input" in error and (tmp_path / output).read_bytes() == before


def test_a_refusal_leaves_no_page(cli, tmp_path, gold_file):
    predicted = write_jsonl(tmp_path / "predicted", [{**PREDICTED, "id": "z"}])
    status, _, error = cli("view", predicted, "--gold", gold_file, "--output", tmp_path / "page.html")
    assert status == 1 and "'z'" in error and os.listdir(tmp_path) == ["predicted"]


def test_faults_are_reported_and_shown(cli, show, tmp_path):
    failed = {"type": "Life.Dye", "trigger": {"text": "absent"}, "error": "unknown event type"}
    records = [
        {"id": "lost", "error": "the first cause"},
        {"id": "odd", "text": "Still shown.", "events": 5},
        {**PREDICTED, "events": [failed, PREDICTED["events"][1]]},
        {"text": "Not labelled."},
    ]
    file = tmp_path / "faulty.jsonl"
    file.write_text("".join(json.dumps(item) + "\n" for item in records) + "{broken\n")
    status, html, error = cli("view", file, "--output", "-")
    assert status == 1 and "4 of 5 entries had a fault" in error
    page = show(html)
    shown = texts(page, ".error")
    assert len(shown) == 4 and shown[0] == "Error: the first cause" and "event 0: unknown event type" in shown[2]
    assert texts(page, ".text") == ["", "Still shown.", TEXT, "Not labelled.", ""]
    assert labels(page) == ["Marry", "Place"] and "unlabelled" in texts(page, "h2")[3]
    page.check("#errors")
    assert "Not labelled." not in texts(page, ".text") and texts(page, ".error") == shown


def test_overlapping_nested_and_shared_spans(show):
    arguments = ("Goods", "his grey mare"), ("Colour", "grey"), ("Both", "mare, and"), ("Seller", "farmer")
    page = show(view(record("x", TEXT, (SELL, "sold", *arguments), (DIE, "died", ("Victim", "farmer")))).html)
    assert texts(page, ".text") == [TEXT]
    assert page.locator("mark").evaluate_all("marks => marks.map(mark => [mark.textContent, mark.title])") == [
        ["farmer", "Seller\nVictim"],
        ["sold", "Sell"],
        ["his ", "Goods"],
        ["grey", "Colour\nGoods"],
        [" ", "Goods"],
        ["mare", "Both\nGoods"],
        [", and", "Both"],
        ["died", "Die"],
    ]
    assert labels(page) == ["Seller", "Victim", "Sell", "Colour", "Goods", "Both", "Die"]
    page.locator(".event").last.focus()
    assert labels(page) == ["Victim", "Die"]


def test_offsets_count_code_points_in_any_script(show):
    records = [
        record("emoji", "👩‍👩‍👧 😀 A cook died 🇫🇷", (DIE, "died", ("Victim", "cook"), ("Place", "🇫🇷"))),
        *UNSPACED,
    ]
    awkward = [{"id": f"r{seed}", "text": awkward_text(random.Random(seed), 300)} for seed in range(3)]
    page = show(view(records + awkward).html)
    spans = [span for item in records for span in [item["events"][0]["trigger"], *item["events"][0]["arguments"]]]
    assert texts(page, ".phrase") == [span["text"] for span in spans]
    assert sorted(texts(page, "mark")) == sorted(span["text"] for span in spans)
    assert "".join(texts(page, ".text")) == "".join(item["text"] for item in records + awkward)
    assert texts(page, "[dir=rtl]")[:2] == [item["text"] for item in UNSPACED[3:]]


def test_a_label_never_breaks_an_arabic_word(show):
    page = show(view(record("ar", "قتلهم الجنود", (DIE, "قتل", ("Victim", "هم")))).html)
    assert page.locator(".text > *").all_text_contents() == ["قتل", "هم", "", ""]


@pytest.mark.parametrize("framed", [False, True])
def test_markup_stays_text(show, framed):
    marked = {**record(SCRIPT + "\ud800", SCRIPT, (SCRIPT, "script", (SCRIPT, SCRIPT))), "language": SCRIPT}
    shown = view([marked, {"error": SCRIPT}])
    page = show(shown._repr_html_()).frames[1] if framed else show(shown.html)
    assert texts(page, ".text")[0] == texts(page, "h3")[0] == texts(page, "option")[1] == labels(page)[-1] == SCRIPT
    assert texts(page, "h2")[0].startswith(SCRIPT) and texts(page, ".error") == [f"Error: {SCRIPT}"]
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_errors_and_filters(show):
    page = show(view(PREDICTED, GOLD).html)

    def tallies():
        return [int(text.split()[1]) for text in texts(page, "#summary .status")]

    assert labels(page) == [
        *("✓ seller", "○ Victim", "✓ sell", "✗ Goods", "○ Goods", "✗ Marry", "○ Die", "✗ Place", "○ Place"),
        *("○ Die", "○ Victim", "○ Place"),
    ]
    assert tallies() == [1, 1, 2, 1, 2, 5] and "no prediction" in texts(page, "h2")[1]
    page.fill("#score", "0.5")
    assert tallies() == [1, 0, 2, 1, 1, 5]
    page.fill("#score", "0.7")
    assert tallies() == [1, 0, 2, 0, 1, 6] and labels(page)[0] == "○ seller"
    page.select_option("#type", label=DIE)
    assert tallies() == [0, 0, 2, 0, 0, 4] and texts(page, "h3") == [DIE, DIE]
    page.fill("#search", "BREST")
    assert texts(page, ".text") == [RECORDS[0]["text"]] and summary(page)[0] == "1 of 2 records"
    assert tallies() == [0, 0, 1, 0, 0, 2]


def test_views_in_one_notebook_keep_apart(show):
    page = show("<meta charset=utf-8>" + view(GOLD)._repr_html_() * 2)
    first, second = page.frames[1:]
    page.wait_for_function("[...document.querySelectorAll('iframe')].every(frame => frame.style.height != '480px')")
    first.select_option("#type", label=SELL)
    assert (len(texts(first, "h3")), len(texts(second, "h3"))) == (1, 3)
    page.wait_for_function("([a, b] = document.querySelectorAll('iframe')) && a.offsetHeight < b.offsetHeight")


def test_large_inputs_are_stored_once_and_drawn_a_page_at_a_time(show):
    line, events = "😀 A storm killed two sailors. " + "It rained all day. " * 16, []
    for start in range(0, 3000 * len(line), len(line)):
        trigger, victim = ({"start": start + a, "end": start + b} for a, b in ((10, 16), (21, 28)))
        events.append({"type": DIE, "trigger": trigger, "arguments": [{"role": "Victim", **victim}]})
    events[-1] = {**events[-1], "type": SELL}
    long = {"id": "long", "text": line * 3000, "events": events}
    short = [{"id": f"r{i}", "text": TEXT, "events": [event(TEXT, DIE, "died")]} for i in range(3000)]
    html = view([long, *short]).html
    assert len(long["text"]) > 1_000_000 and len(html) < 2_000_000
    page = show(html)
    assert "3,001 records, 6,000 events, 3,000 arguments" in page.inner_text("#summary")
    assert page.locator("*").count() < 5000 and long["text"].startswith("".join(texts(page, ".text")))
    page.fill("header nav input", "9999")
    page.press("header nav input", "Enter")
    assert texts(page, "h2")[-1] == "r2999"
    page.select_option("#type", label=SELL)
    assert texts(page, "mark") == ["killed", "sailors"]
    assert re.fullmatch(r"1 of 3,001 records, 1 of [\d,]+ passages, 1 event, 1 argument", *summary(page))


def test_given_triggers_are_not_scored(show):
    failed = {**RECORDS[2]["events"][1], "error": "too long"}
    predicted = [RECORDS[0], {**RECORDS[2], "events": [RECORDS[2]["events"][0], failed]}]
    assert "trig_c" not in score(predicted, GOLD, heads=False)
    page = show(view(predicted, GOLD).html)
    assert summary(page) == [
        "2 records",
        "Arguments ✓ 4 correct ✗ 0 spurious ○ 2 missed F1 80.0",
        "1 record with a fault",
    ]
    assert labels(page)[:3] == ["✓ Seller", "○ Victim", "Sell"]


def test_the_counts_follow_every_filter(show):
    page = show(view([*RECORDS, {"id": "bad", "error": "unreadable"}]).html)
    assert summary(page) == ["7 records, 6 events, 10 arguments", "1 record with a fault"]
    page.select_option("#type", label=SELL)
    assert summary(page) == ["3 of 7 records, 3 events, 4 arguments"]
    page.fill("#search", "bread")
    assert summary(page) == ["1 of 7 records, 1 event, 2 arguments"]
    page.check("#errors")
    assert summary(page) == ["0 of 7 records, 0 events, 0 arguments"]


def test_the_search_finds_and_marks(show):
    records = [
        record("wire-7", "😀 The U . K . said it can’t pay , and sold gold .", (SELL, "sold", ("Seller", "U . K ."))),
        record("wire-8", "Fog closed the U.K. port (again).", ("Port.Closure", "closed", ("ClosedPlace", "port"))),
        {"id": "long", "text": "word " * 60 + "one two " + "word " * 200},
    ]
    page = show(view(records).html)

    def search(query):
        page.fill("#search", query)
        tags = page.locator(".text .tag.found").evaluate_all("tags => tags.map(tag => tag.dataset.label)")
        return texts(page, "h2 bdi"), texts(page, ".found:not(.tag)") + tags

    assert search("u.k.") == search("U . K .") == (["wire-7", "wire-8"], ["U . K .", "U.K."])
    assert search("can't pay,") == (["wire-7"], ["can’t pay ,"])
    assert search("(again") == (["wire-8"], ["(again"])
    assert search("wire-8 ") == (["wire-8"], ["wire-8"])
    assert search("seller") == (["wire-7"], ["Seller"])
    assert search("closed place") == (["wire-8"], ["ClosedPlace"])
    assert search("transaction") == (["wire-7"], ["Sell"])
    assert search("one two") == (["long"], ["one ", "two"])
    assert search("heuk") == ([], []) and search(" ") == (["wire-7", "wire-8", "long"], [])


def test_an_event_stays_in_one_passage(show):
    text = "It rained all day . " * 14 + "A farmer from Springfield , Mass . died on Friday . " + "It was cold . " * 70
    assert text[: passage_ends(text)[0]].endswith("Mass . ")
    page = show(view(record("x", text, (DIE, "died", ("Victim", "farmer")))).html)
    assert texts(page.locator(".passage").first, "mark") == ["farmer", "died"] and len(texts(page, ".passage")) > 1


@pytest.mark.parametrize("seed", range(5))
def test_passages_part_no_event_within_their_limit(seed):
    generator = random.Random(seed)
    text = awkward_text(generator, 4000)
    extents = [(start, start + generator.randrange(2, 900)) for start in generator.sample(range(len(text) - 900), 20)]
    events = [{"start": a, "end": a + 1, "arguments": [{"start": b - 1, "end": b}]} for a, b in extents]
    ends = passage_ends(text, events)
    assert len(ends) > 5 and not any(a < end < b for a, b in extents for end in ends)
    chain = [{"start": start, "end": start + 200, "arguments": []} for start in range(0, len(text) - 200, 100)]
    ends = passage_ends(text, chain)
    assert max(end - start for start, end in zip([0, *ends], ends, strict=False)) <= 10_600


def test_a_phone_has_a_pager_at_the_end(show):
    page = show(view({**RECORDS[0], "id": f"r{i}"} for i in range(90)).html, width=360, height=640)
    page.locator("footer").get_by_label("Next page").click()
    assert texts(page, "h2")[0] == "r40" and page.input_value("header nav input") == "2"
    assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 360]


def test_a_focused_card_is_not_under_the_header(show):
    page = show(view({**RECORDS[0], "id": f"r{i}"} for i in range(12)).html, width=700, height=560)
    page.locator(".event").last.focus()
    for _ in range(11):
        page.keyboard.press("Shift+Tab")
        assert page.locator(".event:focus").bounding_box()["y"] >= page.locator("header").bounding_box()["height"]


def test_the_language_or_the_first_letter_gives_the_direction(show):
    link = "https://example.invalid/a/very/long/path/to/the/story"
    cases = [
        (None, f"غرق قارب {link}", "rtl"),
        (None, f"@desk {link} غرق قارب", "rtl"),
        (None, "He said غرق قارب في البحر", "ltr"),
        ("und", "12 הדייג", "rtl"),
        ("fa_IR", "BBC Persian: قایق", "rtl"),
        ("en", "قارب means boat", "ltr"),
        ("ku-Latn", "keştî", "ltr"),
        ("not a tag", "غرق", "rtl"),
    ]
    page = show(view({"language": language, "text": text} for language, text, _ in cases).html)
    assert page.locator(".text").evaluate_all("all => all.map(text => text.dir)") == [case[2] for case in cases]


@pytest.mark.parametrize("broken", ["predicted", "gold"])
def test_a_broken_line_is_shown_beside_the_comparison(cli, show, tmp_path, broken):
    # The broken line's position is also the id of a whole record.
    records = [{**item, "id": str(number)} for number, item in enumerate(RECORDS[:3], 1)]
    predicted, gold = (write_jsonl(tmp_path / name, records) for name in ("predicted", "gold"))
    first, _, last = (tmp_path / broken).read_text().splitlines()
    (tmp_path / broken).write_text(f'{first}\n{{"id": "2", "te\n{last}\n')
    status, html, error = cli("view", predicted, "--gold", gold, "--output", "-")
    assert status == 1 and f"{broken}:2: broken JSON" in error
    page = show(html)
    assert texts(page, ".error")[0].startswith("Error: in the gold: broken" if broken == "gold" else "Error: broken")
    assert f"✓ 6 correct ✗ 0 spurious ○ {0 if broken == 'gold' else 2} missed" in summary(page)[1]
    assert {item["text"] for item in records} <= set(texts(page, ".text"))


def test_events_that_are_not_asserted_stand_out(show):
    text = "The mare died, the cook was not killed, and the farm may be sold."
    gold, predicted = (record("x", text, (DIE, "died"), (DIE, "killed"), (SELL, "sold")) for _ in range(2))
    for found, factuality in zip(predicted["events"], ("asserted", "negated", "hypothetical"), strict=True):
        found["factuality"] = factuality
    page = show(view(predicted).html)
    assert labels(page) == ["Die", "negated: Die", "hypothetical: Sell"]
    assert [note.split(":")[0] for note in texts(page, ".factuality")] == ["Negated", "Hypothetical"]
    styles = (
        "all => all.map(mark => getComputedStyle(mark)).map(style => `${style.textDecorationLine} ${style.fontStyle}`)"
    )
    assert page.locator("mark").evaluate_all(styles) == ["none normal", "line-through normal", "none italic"]
    assert summary(page) == ["1 record, 3 events (1 negated, 1 hypothetical), 0 arguments"]

    gold["events"][0]["factuality"] = gold["events"][1]["factuality"] = "negated"
    page = show(view(predicted, gold).html)
    page.check("#errors")
    assert texts(page, ".factuality .status") == ["✗ negated in the gold"]


def test_gold_without_arguments_judges_none(show):
    (found,) = RECORDS[0]["events"]
    gold = {**RECORDS[0], "events": [{"type": DIE, "trigger": found["trigger"], "factuality": "asserted"}]}
    page = show(view({**RECORDS[0], "events": [{**found, "factuality": "negated"}]}, gold).html)
    assert labels(page) == ["negated: Die", "Victim", "Place"] and "F1" not in page.inner_text("#summary")
    assert texts(page, ".factuality .status") == ["✗ asserted in the gold"]
    (shown,) = page_content([], {**gold, "events": [{"type": DIE, "trigger": found["trigger"]}]})["records"]
    assert "unlabelled" in shown["errors"][0]
