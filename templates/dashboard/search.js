// Finding words in notes: without case or accents, and inside longer words.
const folded = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

const FILLERS = new Set("a an and are do does for how i in is it of on the to we what when where which who why".split(" "));

// A word without the punctuation of the sentence around it.
const bare = (word) => word.replace(/^[(['‘`¿¡]+|[?!.,;:()\]'’`？。]+$/g, "") || word;

// Words in quotes are one term, as typed. The small words of a question count only if there is no other.
function termsOf(query) {
  const found = [...folded(query).matchAll(/["“]([^"“”]+)["”]|[^\s"“”]+/g)];
  const terms = found.map(([word, phrase]) => ({ phrase, text: phrase?.trim() ?? bare(word) })).filter(({ text }) => text);
  const telling = terms.filter(({ phrase, text }) => phrase || !(FILLERS.has(text) || /^[?!.,]+$/.test(text)));
  return (telling.length ? telling : terms).map(({ text }) => text);
}

const allNotes = once(() =>
  all("#all-notes > article").map((article) => {
    const { type, flags, strength, time } = article.dataset;
    const listed = flags.split(" ").filter(Boolean);
    const active = !["retired", "superseded", "rejected"].some((flag) => listed.includes(flag));
    const title = article.firstElementChild.textContent;
    return { article, key: article.id, title, type, time, active, flags: listed, strength: Number(strength) };
  }),
);
const notesByKey = once(() => new Map(allNotes().map((note) => [note.key, note])));

const keysOf = (note, kind) => (note[kind] ??= all(`[data-${kind}]`, note.article).map((node) => node.dataset[kind]));
const bodyOf = (note) => note.article.children[1].textContent.replace(/\s+/g, " ");

function wordsOf(note) {
  if (!note.words) {
    const id = note.article.lastElementChild.lastElementChild.textContent;
    const keys = all("[data-tag], [data-file], [data-scope], .author", note.article).map((node) => node.dataset.file ?? node.textContent);
    note.words = { title: folded(note.title), rest: folded([bodyOf(note), id, ...keys].join(" ")) };
  }
  return note.words;
}

// Zero unless the note has every term. A title counts for more, and so does the start of a word.
function match(note, terms) {
  let score = 1;
  for (const term of terms) {
    const { title, rest } = wordsOf(note);
    const [inTitle, inRest] = [title, rest].map((text) => (text.includes(term) ? 1 + ` ${text}`.includes(` ${term}`) : 0));
    if (!inTitle && !inRest) return 0;
    score += 3 * inTitle + inRest;
  }
  // As in a recall, strength and staleness weigh on the match.
  return score * (0.5 + note.strength / 2) * (note.flags.includes("stale") ? 0.6 : 1);
}

// The start and end of each term in the text as it is written, in order.
function spansOf(text, terms) {
  const places = [];
  let plain = "";
  let at = 0;
  for (const character of text) {
    plain += character < "\x80" ? character.toLowerCase() : folded(character);
    while (places.length < plain.length) places.push(at);
    at += character.length;
  }
  places.push(at);
  const spans = [];
  for (const term of terms) {
    for (let start = plain.indexOf(term); start >= 0 && spans.length < 200; start = plain.indexOf(term, start + term.length)) {
      spans.push([places[start], places[start + term.length]]);
    }
  }
  return spans.sort((a, b) => a[0] - b[0]);
}

function highlight(root, terms) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (terms.length && walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const pieces = [];
    let done = 0;
    for (const [start, end] of spansOf(text.data, terms)) {
      if (start < done) continue;
      pieces.push(text.data.slice(done, start), element("mark", {}, text.data.slice(start, end)));
      done = end;
    }
    if (done) text.replaceWith(...pieces, text.data.slice(done));
  }
  return root;
}

// The words around the first match in the note's text, if there is one.
function passage(note, terms) {
  const body = bodyOf(note);
  const [first] = spansOf(body, terms);
  if (!first) return "";
  const start = first[0] > 40 ? Math.min(body.indexOf(" ", first[0] - 40) + 1 || Infinity, first[0]) : 0;
  return (start ? "…" : "") + body.slice(start, start + 200);
}
