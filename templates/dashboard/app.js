// The keyboard, the search box, dark mode, and the start of the page.
function showActivity(settings) {
  const [links, spans] = [all(".spans a"), all(".span")];
  const chosen = spans[settings.get("span")] instanceof Element ? Number(settings.get("span")) : 1;
  spans.forEach((span, at) => (span.hidden = at !== chosen));
  setCurrent(links, links[chosen]);
}

function showReverts(settings) {
  const chosen = all("#reverts article").find((revert) => revert.dataset.commit === settings.get("commit"));
  chosen?.scrollIntoView({ block: "center" });
  return chosen;
}

const inNotes = () => byId("notes").classList.contains("shown");

// A search takes one entry of the history, however many keys it took.
function search() {
  const q = byId("query").value;
  go(inNotes() ? notesAddress({ q }) : address("notes", { q }), { replace: history.state?.isSearch, isSearch: true, keepFocus: true });
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const step = { j: 1, k: -1, ...(target.closest("#results") && { ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (key === "Escape") {
    if (target === byId("query") && !target.value && !history.state?.isSearch) currentTab().focus();
    else goBack();
  } else if (target.matches("select")) {
    return;
  } else if (target === byId("query")) {
    if (key !== "ArrowDown" && key !== "Enter") return;
    if (!inNotes() || byId("browser")?.classList.contains("opened")) search();
    if (browser.found.length) rowOf(browser.chosen)?.focus();
  } else if (key === "/") {
    byId("query").focus();
    byId("query").select();
  } else if (/^[1-9]$/.test(key)) {
    go(all("nav a")[key - 1].hash);
  } else if (step && inNotes() && byId("browser")) {
    stepThroughNotes(step);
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
  prepareNotes();
  prepareFixes();
  for (const view of ["reverts", "dreams"]) linkCommits(byId(view));
  byId("query").addEventListener("input", search);
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    byId("main").focus();
  });
  addEventListener("keydown", onKey);
  startRouter();
});
