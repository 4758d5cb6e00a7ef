// The search. It ignores case, the style of quotes, and spaces beside punctuation: "U.S." finds a tokenised "U . S .".
// A query is split into words and other single characters. In a script without spaces, each character stands alone.
const QUERY_PIECES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+|\S/gu;
const QUOTES = ["'‘’", '"“”'];
// A match is found even if it reaches this far into the next passage.
const MARGIN = 200;
let search = null;

function setSearch(query) {
  const pieces = query.match(QUERY_PIECES)?.map((piece) => {
    const quotes = QUOTES.find((styles) => styles.includes(piece));
    return quotes ? `[${quotes}]` : piece.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  search = pieces ? new RegExp(pieces.join("\\s*"), "giu") : null;
}

const isFound = (text) => search !== null && text.search(search) >= 0;

// Yields the start and end of each match, as far as it lies in the passage.
function* matchesIn({ record, start, end }) {
  if (!search) return;
  const first = Math.max(0, start - MARGIN);
  const text = slice(record, first, end + MARGIN);
  const offset = (index) => first + Array.from(text.slice(0, index)).length;
  for (const found of text.matchAll(search)) {
    const [from, to] = [Math.max(start, offset(found.index)), Math.min(end, offset(found.index + found[0].length))];
    if (from < to) yield [from, to];
  }
}
