// Filters, counts and pages. Only one page of passages is ever drawn, so a large file stays quick.
const PAGE_PASSAGES = 40;
const PAGE_MARKS = 1500;

const $ = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function firstAbove(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

// An event's card goes with its trigger. A mark goes to every passage that it touches.
function cut(record) {
  const { ends } = record;
  const parts = ends.map((end, index) => ({ record, index, start: ends[index - 1] ?? 0, end, events: [], marks: [] }));
  for (const event of record.events) {
    parts[firstAbove(ends, event.start)].events.push(event);
    for (const mark of [event, ...event.arguments]) {
      mark.event = event;
      if ("text" in mark) continue;
      for (let index = firstAbove(ends, mark.start); parts[index]?.start < mark.end; index++) parts[index].marks.push(mark);
    }
  }
  return parts;
}

const passages = data.records.flatMap(cut);
const marksOfCards = (passage) => passage.events.flatMap((event) => [event, ...event.arguments]);
const marks = passages.flatMap(marksOfCards);
const hasFault = (record) => record.errors.length > 0;
// The pager in the header is repeated at the end of the page.
const topPager = document.querySelector("nav");
const pagers = [topPager, document.querySelector("footer").appendChild(topPager.cloneNode(true))];
let pages = [];
let page = 0;

// Sets each mark's `shown`: its status, "" without gold, or null if it is hidden.
function filterMarks(type, lowest) {
  const below = (mark) => lowest > 0 && mark.score < lowest;
  for (const mark of marks) {
    if (type !== "" && mark.event.name !== Number(type)) mark.shown = null;
    // Once a correct prediction is filtered out, the gold that it matched counts as missed.
    else if (below(mark) || below(mark.event)) mark.shown = ["correct", "missed"].includes(mark.status) ? "missed" : null;
    else mark.shown = mark.status ?? "";
  }
}

const isError = (mark) => mark.shown === "spurious" || mark.shown === "missed" || "goldFactuality" in mark;

function isWanted(passage, type, onlyErrors) {
  const { record } = passage;
  const own = passage.marks.concat(marksOfCards(passage)).filter(isShown);
  if (type !== "" && !own.length) return false;
  if (onlyErrors && !own.some(isError) && !(passage.index === 0 && hasFault(record))) return false;
  return !search || isFound(record.id) || own.some(isNamedInSearch) || !matchesIn(passage).next().done;
}

function paginate(wanted) {
  const made = [[]];
  let weight = 0;
  for (const passage of wanted) {
    if (made.at(-1).length === PAGE_PASSAGES || weight > PAGE_MARKS) {
      made.push([]);
      weight = 0;
    }
    made.at(-1).push(passage);
    weight += passage.marks.length;
  }
  return made;
}

function tally(title, shown) {
  const made = element("span", "", element("b", "", title));
  const counts = Object.keys(SIGNS).map((status) => {
    const count = shown.filter((mark) => mark.shown === status).length;
    made.append(" ", element("span", `status ${status}`, `${SIGNS[status]} ${count.toLocaleString("en")} ${status}`));
    return count;
  });
  const [correct, spurious, missed] = counts;
  const total = 2 * correct + spurious + missed;
  if (total) made.append(" ", element("span", "", `F1 ${((200 * correct) / total).toFixed(1)}`));
  return made;
}

// Every number counts what the filters and the search leave, on all pages.
function drawSummary(wanted) {
  const records = [...new Set(wanted.map((passage) => passage.record))];
  const shown = wanted.flatMap(marksOfCards).filter(isShown);
  const [triggers, others] = [shown.filter(isTrigger), shown.filter((mark) => !isTrigger(mark))];
  const share = (part, whole, noun) => (part < whole ? `${part.toLocaleString("en")} of ` : "") + counted(whole, noun);
  const sizes = [share(records.length, data.records.length, "record")];
  if (wanted.length < passages.length && passages.length > data.records.length) {
    sizes.push(share(wanted.length, passages.length, "passage"));
  }
  if (!data.metrics.includes("arg_c")) {
    const notes = Object.keys(NOT_ASSERTED).flatMap((name) => {
      const count = triggers.filter((mark) => mark.factuality === name).length;
      return count ? `${count.toLocaleString("en")} ${name}` : [];
    });
    sizes.push(counted(triggers.length, "event") + (notes.length ? ` (${notes.join(", ")})` : ""));
    sizes.push(counted(others.length, "argument"));
  }
  $("summary").replaceChildren(element("span", "", sizes.join(", ")));
  if (data.metrics.includes("trig_c")) $("summary").append(tally("Triggers", triggers));
  if (data.metrics.includes("arg_c")) $("summary").append(tally("Arguments", others));
  const failed = records.filter(hasFault).length;
  if (failed) $("summary").append(element("span", "status spurious", `${counted(failed, "record")} with a fault`));
}

function drawRecord({ record, index, start }) {
  const notes = [];
  if (!record.labelled) notes.push(data.compared ? "no prediction" : "unlabelled");
  else if (!record.events.length && !record.errors.length) notes.push("no events");
  if (index) notes.push(`from character ${start.toLocaleString("en")}`);
  const id = element("bdi", isFound(record.id) ? "found" : "", record.id);
  const title = element("h2", "", id, element("span", "note", notes.join(", ")));
  const made = element("article", "", title);
  for (const error of record.errors) made.append(element("p", "error", element("b", "", "Error: "), error));
  return made;
}

function turnTo(number) {
  page = Math.max(0, Math.min(Math.trunc(number), pages.length - 1));
  const main = document.querySelector("main");
  main.replaceChildren();
  pages[page].forEach((passage, index, all) => {
    const before = all[index - 1];
    // A new heading shows where a filter left text out.
    if (before?.record !== passage.record || before.end !== passage.start) main.append(drawRecord(passage));
    main.lastChild.append(drawPassage(passage));
  });
  if (!pages[page].length) main.append(element("p", "", passages.length ? "Nothing fits these filters." : "No records."));
  for (const pager of pagers) {
    const [previous, input, last, next] = pager.children;
    pager.hidden = pages.length === 1;
    input.value = page + 1;
    last.textContent = `of ${pages.length}`;
    previous.disabled = page === 0;
    next.disabled = page === pages.length - 1;
  }
}

function update(number) {
  const [type, lowest] = [$("type").value, Number($("score").value)];
  setSearch($("search").value);
  $("lowest").value = lowest.toFixed(2);
  filterMarks(type, lowest);
  const wanted = passages.filter((passage) => isWanted(passage, type, $("errors").checked));
  pages = paginate(wanted);
  drawSummary(wanted);
  turnTo(number);
}

for (const [number, name] of [...data.types.entries()].sort((a, b) => a[1].localeCompare(b[1]))) {
  $("type").append(new Option(name, number));
}
$("scored").hidden = !marks.some((mark) => "score" in mark);
$("faulty").hidden = !data.compared && !data.records.some(hasFault);

$("score").oninput = () => update(page);
$("type").oninput = $("errors").oninput = $("search").oninput = () => {
  update(0);
  scrollTo(0, 0);
};
for (const pager of pagers) {
  const [previous, input, , next] = pager.children;
  const turn = (number) => {
    turnTo(number);
    if (pager === topPager) return scrollTo(0, 0);
    // Unlike scrollTo, this also scrolls a page that holds this one in a frame.
    document.body.scrollIntoView();
    document.querySelector("main").focus({ preventScroll: true });
  };
  previous.onclick = () => turn(page - 1);
  next.onclick = () => turn(page + 1);
  input.onchange = () => turn(input.value - 1);
}
update(0);

const header = document.querySelector("header");
new ResizeObserver(() => document.body.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);

// A frame around the page asks for its height, and is then told whenever that changes.
const sizes = new ResizeObserver(() => parent.postMessage(document.body.offsetHeight + 1, "*"));
onmessage = (message) => message.source === parent && message.data === "height" && sizes.observe(document.body);
