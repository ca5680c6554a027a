// The address says what is shown, so that every state can be linked to, and Back works.
const VIEWS = {
  overview: () => drawMap(byId("small-map")),
  notes: showNotes,
  fixes: showFixes,
  links: showLinks,
  activity: showActivity,
};

function showActivity(settings) {
  const [links, spans] = [all(".spans a"), all(".span")];
  const chosen = spans[settings.get("span")] instanceof Element ? Number(settings.get("span")) : 1;
  spans.forEach((span, at) => (span.hidden = at !== chosen));
  setCurrent(links, links[chosen]);
}

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const isNote = name.startsWith("note/");
  const tab = all("nav a").find((link) => link.hash === (isNote ? "#notes" : `#${name}`)) ?? all("nav a")[0];
  const view = byId(tab.hash.slice(1));
  const before = document.querySelector(".view.shown");
  before?.classList.remove("shown");
  view.classList.add("shown");
  setCurrent(all("nav a"), tab);
  document.title = `${tab.firstChild.data.trim()} · ${document.querySelector("h1").textContent} · hippo`;
  if (before && before !== view && !document.activeElement.closest("header")) view.firstElementChild.focus({ preventScroll: true });
  if (before !== view) scrollTo(0, 0);
  const note = isNote && notesByKey().get(name);
  if (note) showNote(note);
  else VIEWS[view.id]?.(new URLSearchParams(isNote ? { q: name.slice(5), show: "all" } : query));
}

function go(hash, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  route();
}

const inNotes = () => byId("notes").classList.contains("shown");

function search() {
  const q = byId("query").value;
  go(inNotes() ? notesAddress({ q }) : address("notes", { q }), inNotes());
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.matches("select")) return;
  const browsing = inNotes() && byId("browser");
  const step = { j: 1, k: -1, ...(target.closest("#results") && { ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (target === byId("query")) {
    if (key === "Escape" && !target.value) target.blur();
    if (key !== "ArrowDown" && key !== "Enter") return;
    search();
    if (browser.found.length) rowOf(browser.found[0]).focus();
  } else if (key === "/") {
    byId("query").focus();
    byId("query").select();
  } else if (/^[1-8]$/.test(key)) {
    go(all("nav a")[key - 1].hash);
  } else if (browsing && step) {
    stepThroughNotes(step);
  } else if (browsing && key === "Escape") {
    go(location.hash.startsWith("#note/") ? notesAddress() : "#notes");
  } else return;
  event.preventDefault();
}

// The system's choice holds until the reader makes another.
function prepareMode() {
  const [root, system] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
  const isDark = () => (root.dataset.mode ? root.dataset.mode === "dark" : system.matches);
  const stored = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // A sandboxed frame has no storage.
    }
  };
  const saved = stored((storage) => storage.getItem("hippo-mode"));
  if (saved) root.dataset.mode = saved;
  addEventListener("DOMContentLoaded", () => {
    const tell = () => (byId("mode").ariaPressed = isDark());
    system.addEventListener("change", tell);
    byId("mode").addEventListener("click", () => {
      const dark = !isDark();
      if (dark === system.matches) delete root.dataset.mode;
      else root.dataset.mode = dark ? "dark" : "light";
      stored((storage) => storage.setItem("hippo-mode", root.dataset.mode ?? ""));
      tell();
    });
    tell();
  });
}

prepareMode();
addEventListener("DOMContentLoaded", () => {
  prepareNotes(go);
  byId("query").addEventListener("input", search);
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    byId("main").focus();
  });
  addEventListener("keydown", onKey);
  addEventListener("hashchange", route);
  // A phone's address bar changes the height as it scrolls, which needs no new drawing.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== (width = innerWidth) && !inNotes()) route();
  });
  route();
});
