// The notes view: a list that the address filters, beside the chosen note.
const PAGE = 50;
const FILTERS = { q: "", show: "active", type: "", sort: "best", tag: "", file: "" };
const ORDERS = {
  best: (a, b) => b.score - a.score,
  newest: () => 0, // The order of the HTML.
  weakest: (a, b) => a.strength - b.strength,
  title: ((collator) => (a, b) => collator.compare(a.title, b.title))(new Intl.Collator()),
};
const browser = { filters: { ...FILTERS }, listed: null, found: [], chosen: null };

function notesAddress(changes = {}) {
  const filters = Object.entries({ ...browser.filters, ...changes }).filter(([name, value]) => value !== FILTERS[name]);
  return address("notes", Object.fromEntries(filters));
}

const cites = (note, file) => keysOf(note, "file").some((path) => `${file}/`.startsWith(`${path}/`) || path.startsWith(`${file}/`));

function fits(note, { show, type, tag, file }) {
  return (
    (show === "all" || (show === "active" ? note.active : note.flags.includes(show))) &&
    (!type || note.type === type) &&
    (!tag || keysOf(note, "tag").some((own) => folded(own) === folded(tag))) &&
    (!file || cites(note, file))
  );
}

function noteRow(note, terms) {
  const bar = element("i");
  bar.style.setProperty("--share", `${note.strength * 100}%`);
  const strength = { class: `strength ${note.flags.includes("fading") ? "fading" : ""}`, title: "Strength" };
  const around = terms.length ? passage(note, terms) : "";
  const title = element("strong", { class: "clamp" }, ...note.article.firstElementChild.cloneNode(true).childNodes);
  const facts = element(
    "span",
    { class: "facts aside" },
    [note.type, note.time].filter(Boolean).join(" · "),
    ...note.flags.map((flag) => element("span", { class: `badge ${flag}` }, flag)),
    element("span", strength, bar, note.strength.toFixed(2)),
  );
  const excerpt = around && highlight(element("span", { class: "aside clamp" }, around), terms);
  return element("li", {}, element("a", { href: `#${note.key}` }, highlight(title, terms), excerpt, facts));
}

function listUpTo(size) {
  const [list, terms] = [byId("results"), termsOf(browser.filters.q)];
  list.append(...browser.found.slice(list.children.length, size).map((note) => noteRow(note, terms)));
  byId("more").hidden = list.children.length === browser.found.length;
}

function listNotes(filters) {
  browser.filters = filters;
  if (browser.listed === notesAddress()) return;
  browser.listed = notesAddress();
  browser.chosen = null;
  const terms = termsOf(filters.q);
  browser.found = allNotes().filter((note) => fits(note, filters) && (note.score = match(note, terms)));
  browser.found.sort(Object.hasOwn(ORDERS, filters.sort) ? ORDERS[filters.sort] : ORDERS.best);
  for (const name of ["show", "type", "sort"]) byId(name).value = filters[name];
  const chip = (name) =>
    element("a", { class: "chip", href: notesAddress({ [name]: "" }), title: "Remove this filter" }, `${name}: ${filters[name]} ×`);
  byId("narrowed").replaceChildren(...["tag", "file"].filter((name) => filters[name]).map(chip));
  byId("found").textContent = counted(browser.found.length, "note");
  byId("nothing").hidden = browser.found.length > 0;
  byId("nothing").nextElementSibling.hidden = !browser.found.length;
  byId("widen").href = address("notes", { q: filters.q, show: "all" });
  byId("widen").hidden = byId("widen").hash === browser.listed;
  byId("back").href = browser.listed;
  byId("results").replaceChildren();
  byId("listing").scrollTop = 0;
  listUpTo(PAGE);
}

const rowOf = (note) => byId("results").children[browser.found.indexOf(note)]?.firstChild;

function chooseNote(note) {
  const copy = note.article.cloneNode(true);
  const terms = termsOf(browser.filters.q);
  copy.removeAttribute("id");
  for (const part of [copy.children[0], copy.children[1]]) highlight(part, terms);
  for (const tag of all("[data-tag]", copy)) {
    tag.replaceWith(element("a", { class: "chip", href: address("notes", { tag: tag.dataset.tag }) }, tag.textContent));
  }
  for (const place of all("[data-file]", copy)) {
    place.prepend(element("a", { href: address("notes", { file: place.dataset.file }) }, place.firstChild));
  }
  byId("detail").replaceChildren(copy);
  byId("detail").scrollTop = 0;
  browser.chosen = note;
  if (browser.found.indexOf(note) === byId("results").children.length) listUpTo(browser.found.indexOf(note) + PAGE);
  setCurrent(all("#results a"), rowOf(note));
}

function showNotes(settings) {
  const filters = Object.fromEntries(Object.entries(FILTERS).map(([name, usual]) => [name, settings.get(name) ?? usual]));
  if (byId("query").value !== filters.q) byId("query").value = filters.q;
  if (!byId("browser")) return;
  const wasOpen = byId("browser").classList.contains("opened") && browser.chosen;
  byId("browser").classList.remove("opened");
  listNotes(filters);
  if (browser.found.length) chooseNote(browser.chosen ?? browser.found[0]);
  if (wasOpen === browser.chosen && document.activeElement !== byId("query")) rowOf(wasOpen)?.focus();
}

// The search is kept if the note is among its results.
function showNote(note) {
  listNotes(browser.filters);
  if (!browser.found.includes(note)) listNotes({ ...FILTERS, show: note.active ? "active" : "all" });
  byId("query").value = browser.filters.q;
  byId("browser").classList.add("opened");
  const fromList = byId("results").contains(document.activeElement);
  chooseNote(note);
  if (!byId("listing").offsetParent) scrollTo(0, 0);
  if (!fromList || !byId("listing").offsetParent) byId("detail").focus({ preventScroll: true });
}

function stepThroughNotes(step) {
  const inList = byId("results").contains(document.activeElement);
  const at = inList ? all("#results a").indexOf(document.activeElement) : browser.found.indexOf(browser.chosen);
  const note = browser.found[at + step];
  if (!note) return;
  chooseNote(note);
  if (byId("browser").classList.contains("opened")) history.replaceState(null, "", `#${note.key}`);
  rowOf(note)?.focus();
}

function prepareNotes(go) {
  if (!byId("browser")) return;
  const types = [...new Set(allNotes().map((note) => note.type))].sort();
  byId("type").append(...types.map((type) => element("option", { value: type }, type)));
  for (const name of ["show", "type", "sort"]) {
    byId(name).addEventListener("change", () => go(notesAddress({ [name]: byId(name).value })));
  }
  byId("more").addEventListener("click", () => {
    const next = browser.found[byId("results").children.length];
    listUpTo(byId("results").children.length + 4 * PAGE);
    rowOf(next).focus();
  });
  // In slices, so that the first search is quick and no key waits.
  const readAhead = (from) => {
    allNotes().slice(from, from + 250).forEach(wordsOf);
    if (from < allNotes().length) setTimeout(readAhead, 0, from + 250);
  };
  setTimeout(readAhead, 100, 0);
}
