// Draws one passage: its text with highlights, and a card for each event. Data enters the page only as text.
const data = JSON.parse(document.getElementById("data").textContent);

const SIGNS = { correct: "✓", spurious: "✗", missed: "○" };
const HUES = [250, 150, 55, 320, 195, 100, 15, 285, 172, 78, 350, 222];
// Underlines that fit between two lines. Deeper spans share the last, and keep their labels.
const LANES = 4;
const LONGEST_PHRASE = 160;
const NOT_ASSERTED = { negated: "Negated: it did not happen", hypothetical: "Hypothetical: not reported as a fact" };
const RIGHT_TO_LEFT = ["Arab", "Hebr", "Syrc", "Thaa", "Nkoo", "Adlm"];
const RIGHT_TO_LEFT_LETTER = new RegExp(RIGHT_TO_LEFT.map((script) => `\\p{sc=${script}}`).join("|"), "u");
// A label in front of one of these would break a joined word, or part a letter from its accent.
const JOINED = /[\p{M}\u200d]|(?=\p{L})[\p{scx=Arabic}\p{sc=Syriac}\p{sc=Nko}]/u;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

// Offsets count code points, and JavaScript's strings do not.
function slice(record, start, end) {
  record.points ??= /[\ud800-\udbff]/.test(record.text) ? Array.from(record.text) : record.text;
  const part = record.points.slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

const isTrigger = (mark) => mark.event === mark;
const notAsserted = (mark) => (Object.hasOwn(NOT_ASSERTED, mark.factuality) ? mark.factuality : "");
const classes = (mark) => `${isTrigger(mark) ? "trigger" : "argument"} ${mark.shown} ${notAsserted(mark)}`;
const fullName = (mark) => (isTrigger(mark) ? data.types : data.roles)[mark.name];
const isNamedInSearch = (mark) => isFound(fullName(mark)) || isFound(notAsserted(mark));
const hue = (mark) => HUES[mark.name % HUES.length];

function label(mark) {
  const name = fullName(mark);
  if (!isTrigger(mark)) return name;
  const level = name.split(/[.:]/).findLast((level) => !/^(unspecified|n\/a|)$/i.test(level)) ?? name;
  return notAsserted(mark) ? `${mark.factuality}: ${level}` : level;
}

// The script of a language tag, or undefined if it is no tag or names no language.
function scriptOf(language) {
  try {
    return /^und\b/i.test(language) ? undefined : new Intl.Locale(language.trim().replaceAll("_", "-")).maximize().script;
  } catch {
    return undefined;
  }
}

// The record's language decides, or else the first letter that is no part of a link or a user name.
function direction(language, text) {
  const script = scriptOf(language);
  const letter = text.replace(/(https?:\/\/|www\.|@)\S+/gi, "").match(/\p{L}/u)?.[0] ?? "";
  return (script ? RIGHT_TO_LEFT.includes(script) : RIGHT_TO_LEFT_LETTER.test(letter)) ? "rtl" : "ltr";
}

function tag(mark, text) {
  const made = element("span", `tag ${classes(mark)}`);
  made.classList.toggle("found", isNamedInSearch(mark));
  made.dataset.label = text;
  made.style.setProperty("--hue", hue(mark));
  return made;
}

// Returns the distinct highlights, shortest first. Each is underlined in the free lane that is nearest to the text.
function layOut(marks) {
  const distinct = new Map(marks.map((mark) => [[classes(mark), mark.name, mark.start, mark.end].join(), mark]));
  const lanes = Array.from({ length: LANES - 1 }, () => []);
  const byLength = [...distinct.values()].sort((a, b) => a.end - a.start - (b.end - b.start));
  return byLength.map((mark) => {
    const lane = lanes.findIndex((taken) => taken.every((other) => other.end <= mark.start || mark.end <= other.start));
    lanes[lane]?.push(mark);
    return { mark, lane: lane < 0 ? LANES - 1 : lane };
  });
}

function highlight(text, covering) {
  const inner = covering.find(({ mark }) => isTrigger(mark)) ?? covering[0];
  const made = element("mark", classes(inner.mark), text);
  const lines = [...new Map(covering.map(({ mark, lane }) => [lane, mark]))];
  const depth = Math.max(...lines.map(([lane]) => lane));
  const paint = ([, mark]) => {
    const colour = isTrigger(mark) ? "var(--ink)" : `oklch(var(--line) ${hue(mark)})`;
    return `repeating-linear-gradient(90deg, ${colour} 0 4px, ${mark.shown === "missed" ? "transparent" : colour} 4px 7px)`;
  };
  made.title = [...new Set(covering.map(({ mark }) => `${label(mark)} ${mark.shown}`.trim()))].join("\n");
  made.style.setProperty("--hue", hue(inner.mark));
  Object.assign(made.style, {
    paddingBottom: `${2 + 3 * depth}px`,
    backgroundImage: lines.map(paint).join(),
    backgroundSize: "100% 2px",
    backgroundPosition: lines.map(([lane]) => `left 0 bottom ${3 * (depth - lane)}px`).join(),
  });
  return made;
}

// Spans may overlap in any way, so the text is cut at every edge and each piece shows all that cover it.
function drawText(paragraph, passage, marks) {
  const { record, start, end } = passage;
  const matches = [...matchesIn(passage)];
  const placed = layOut(marks);
  const labels = new Map();
  const edges = new Set([start, end, ...matches.flat()]);
  for (const { mark } of placed) {
    const stop = Math.min(mark.end, end);
    let after = stop;
    while (after < end && JOINED.test(slice(record, after, after + 1))) after++;
    edges.add(Math.max(mark.start, start)).add(stop).add(after);
    if (!labels.has(after)) labels.set(after, []);
    labels.get(after).push(tag(mark, `${SIGNS[mark.shown] ?? ""} ${label(mark)}`.trim().replaceAll(" ", "\u00a0")));
  }
  paragraph.replaceChildren();
  const sorted = [...edges].sort((a, b) => a - b);
  sorted.slice(1).forEach((to, index) => {
    const from = sorted[index];
    const covering = placed.filter(({ mark }) => mark.start <= from && to <= mark.end);
    const isMatch = matches.some(([first, last]) => first <= from && to <= last);
    const text = isMatch ? element("span", "found", slice(record, from, to)) : slice(record, from, to);
    paragraph.append(covering.length ? highlight(text, covering) : text);
    for (const made of labels.get(to) ?? []) paragraph.append(made);
  });
}

function drawRow(record, mark) {
  const end = Math.min(mark.end, mark.start + LONGEST_PHRASE);
  const phrase = mark.text ?? slice(record, mark.start, end) + (end < mark.end ? "…" : "");
  const invented = "text" in mark && element("span", "note", " (not in the passage)");
  return element(
    "div", "row",
    tag(mark, isTrigger(mark) ? "trigger" : label(mark)),
    element("span", "phrase", element("bdi", "", phrase), invented),
    mark.shown && element("span", `status ${mark.shown}`, `${SIGNS[mark.shown]} ${mark.shown}`),
    "score" in mark && element("span", "score", mark.score.toFixed(2)),
  );
}

function drawFactuality(event) {
  const { factuality = "asserted" } = event;
  if (factuality === "asserted" && !event.goldFactuality) return null;
  const gold = event.goldFactuality && element("span", "status spurious", `✗ ${event.goldFactuality} in the gold`);
  return element("div", "factuality", notAsserted(event) ? NOT_ASSERTED[factuality] : `Factuality: ${factuality}`, gold);
}

const isShown = (mark) => mark.shown !== null;

function drawPassage(passage) {
  const { record } = passage;
  const paragraph = element("p", "text");
  paragraph.dir = direction(record.language, slice(record, passage.start, passage.end));
  const marks = passage.marks.filter(isShown);
  const draw = (event) => drawText(paragraph, passage, event ? marks.filter((mark) => mark.event === event) : marks);
  draw();

  const cards = element("div", "events");
  for (const event of passage.events) {
    const shown = [event, ...event.arguments].filter(isShown);
    if (!shown.length) continue;
    // A long type wraps between its levels.
    const title = data.types[event.name].split(/(?<=[.:])/).flatMap((level) => [level, element("wbr")]);
    const card = element("section", `event ${event.shown ?? ""} ${notAsserted(event)}`, element("h3", "", ...title));
    card.append(drawFactuality(event) ?? "");
    for (const mark of shown) card.append(drawRow(record, mark));
    card.tabIndex = 0;
    card.onmouseenter = card.onfocus = () => {
      // Fewer labels take fewer lines, and the card must not slip from under the pointer.
      paragraph.style.minHeight = `${paragraph.offsetHeight}px`;
      draw(event);
    };
    card.onmouseleave = card.onblur = () => {
      draw();
      paragraph.style.minHeight = "";
    };
    cards.append(card);
  }
  const made = element("div", "passage", paragraph, cards);
  made.lang = record.language;
  return made;
}
