// The notes view: a list that the address filters, beside the chosen note.
const PAGE = 50;
const MAX_ROWS_AHEAD = 1000; // The list is not drawn down to a note that lies further than this beyond its end.
const FILTERS = { q: "", show: "active", type: "", sort: "best", tag: "", file: "" };
const ORDERS = {
  best: (a, b) => b.score - a.score,
  newest: () => 0, // The order of the HTML.
  weakest: (a, b) => a.strength - b.strength,
  title: ((collator) => (a, b) => collator.compare(a.title, b.title))(new Intl.Collator()),
};
const browser = { filters: { ...FILTERS }, listed: null, found: [], chosen: null };

// The address of the list, or of a note with that list beside it.
function notesAddress(changes = {}, view = "notes") {
  const filters = Object.entries({ ...browser.filters, ...changes }).filter(([name, value]) => value !== FILTERS[name]);
  return address(view, Object.fromEntries(filters));
}

const filtersOf = (settings) => Object.fromEntries(Object.entries(FILTERS).map(([name, usual]) => [name, settings.get(name) ?? usual]));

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
  const author = note.article.querySelector(".author")?.textContent;
  const facts = element(
    "span",
    { class: "facts aside" },
    element("span", {}, [note.type, note.time].filter(Boolean).join(" · "), author && " · ", author && highlight(element("span", {}, author), terms)),
    ...note.flags.map((flag) => element("span", { class: `badge ${flag}` }, flag)),
    element("span", strength, bar, note.strength.toFixed(2)),
  );
  const excerpt = around && highlight(element("span", { class: "aside clamp" }, around), terms);
  return element("li", {}, element("a", { href: notesAddress({}, note.key) }, highlight(title, terms), excerpt, facts));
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
  byId("results").replaceChildren();
  byId("listing").scrollTop = 0;
  listUpTo(PAGE);
}

const rowOf = (note) => byId("results").children[browser.found.indexOf(note)]?.firstChild;

function chooseNote(note) {
  const copy = note.article.cloneNode(true);
  const terms = termsOf(browser.filters.q);
  copy.removeAttribute("id");
  for (const part of [copy.children[0], copy.children[1], ...all(".author", copy)]) highlight(part, terms);
  for (const tag of all("[data-tag]", copy)) {
    tag.replaceWith(element("a", { class: "chip", href: address("notes", { tag: tag.dataset.tag }) }, tag.textContent));
  }
  linkCommits(copy);
  for (const place of all("[data-forge]", copy)) {
    place.append(" · ", fileLink(place.dataset.file ?? place.firstChild.textContent, place.dataset.forge));
  }
  for (const place of all("[data-file]", copy)) {
    place.prepend(element("a", { href: address("notes", { file: place.dataset.file }), title: "The notes on this file" }, place.firstChild));
  }
  byId("detail").replaceChildren(copy);
  byId("detail").scrollTop = 0;
  browser.chosen = note;
  byId("back").href = notesAddress({ at: note.key });
  const beyond = browser.found.indexOf(note) - byId("results").children.length;
  if (beyond >= 0 && beyond < MAX_ROWS_AHEAD) listUpTo(browser.found.indexOf(note) + PAGE);
  const [row, listing] = [rowOf(note), byId("listing")];
  setCurrent(all("#results a"), row);
  // Only the list moves. scrollIntoView would move the page too.
  if (row && (row.offsetTop < listing.scrollTop || row.offsetTop + row.offsetHeight > listing.scrollTop + listing.clientHeight)) {
    listing.scrollTop = row.offsetTop - listing.clientHeight / 3;
  }
}

function showNotes(settings) {
  const filters = filtersOf(settings);
  if (byId("query").value !== filters.q) byId("query").value = filters.q;
  if (!byId("browser")) return;
  byId("browser").classList.remove("opened");
  listNotes(filters);
  const asked = browser.found.find((note) => note.key === settings.get("at"));
  if (browser.found.length) chooseNote(asked ?? browser.found[0]);
  return asked && rowOf(asked);
}

function showNote(note, settings) {
  listNotes(filtersOf(settings));
  if (!browser.found.includes(note)) listNotes({ ...FILTERS, show: note.active ? "active" : "all" });
  byId("query").value = browser.filters.q;
  byId("browser").classList.add("opened");
  chooseNote(note);
  if (!byId("listing").offsetParent) scrollTo(0, 0);
  return byId("detail");
}

function stepThroughNotes(step) {
  const inList = byId("results").contains(document.activeElement);
  const at = inList ? all("#results a").indexOf(document.activeElement) : browser.found.indexOf(browser.chosen);
  const note = browser.found[at + step];
  if (!note) return;
  chooseNote(note);
  amendAddress(byId("browser").classList.contains("opened") ? notesAddress({}, note.key) : notesAddress({ at: note.key }));
  (rowOf(note)?.offsetParent ? rowOf(note) : byId("detail")).focus();
}

function prepareNotes() {
  if (!byId("browser")) return;
  const types = [...new Set(allNotes().map((note) => note.type))].sort();
  byId("type").append(...types.map((type) => element("option", { value: type }, type)));
  for (const name of ["show", "type", "sort"]) {
    byId(name).addEventListener("change", () => go(notesAddress({ [name]: byId(name).value }), { keepFocus: true }));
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
