// The address says what is shown, so that every state can be linked to and survives a reload.
// Each entry of the history also has a place, which Back and Forward restore: the scrolling, the open rows and the focus.
const places = [];
let depth = 0; // How many of this page's entries come before the present one.

const currentTab = () => document.querySelector("nav [aria-current]");

function readAddress() {
  const [name, ...query] = location.hash.slice(1).split("?");
  return { name, settings: new URLSearchParams(query.join("?")) };
}

function presentPlace() {
  const focused = document.activeElement;
  return { top: scrollY, open: all("#hotspots [open]"), focused: focused.closest(".view") && focused };
}

// Draws a view, and returns the element in it that the address singles out, if any.
function draw(view, name, settings, place) {
  const note = name.startsWith("note/") && notesByKey().get(name);
  if (note) return showNote(note, settings);
  if (name.startsWith("note/")) return showNotes(new URLSearchParams({ q: name.slice(5), show: "all" }));
  const views = { overview: () => drawMap(byId("small-map")), notes: showNotes, fixes: showFixes, reverts: showReverts, links: showLinks, activity: showActivity };
  return views[view.id]?.(settings, place);
}

// Shows what the address names, and returns the element that should have the focus.
function route(place) {
  const { name, settings } = readAddress();
  const tab = all("nav a").find((link) => link.hash === (name.startsWith("note/") ? "#notes" : `#${name}`)) ?? all("nav a")[0];
  const [view, before] = [byId(tab.hash.slice(1)), document.querySelector(".view.shown")];
  before?.classList.remove("shown");
  view.classList.add("shown");
  setCurrent(all("nav a"), tab);
  document.title = `${tab.firstChild.data.trim()} · ${document.querySelector("h1").textContent} · hippo`;
  if (view.id !== "notes") byId("query").value = "";
  if (before !== view) scrollTo(0, 0);
  const singled = draw(view, name, settings, place);
  if (place) scrollTo(0, place.top);
  // A link that has been drawn anew is known by its address.
  const href = place?.focused?.getAttribute("href");
  const alike = href ? all("a", view).filter((link) => link.getAttribute("href") === href) : [];
  return [place?.focused, ...alike, singled].find((each) => each && each.getClientRects().length);
}

function go(hash, { replace = false, isSearch = false, keepFocus = false } = {}) {
  if (!replace && hash !== location.hash) {
    places[depth++] = presentPlace();
    places.length = depth;
    history.pushState({ depth, isSearch }, "", hash);
  } else amendAddress(hash);
  const from = document.activeElement;
  const singled = route();
  const stays = keepFocus || (from.closest(".view") && from.getClientRects().length && !singled);
  if (!stays) (singled ?? currentTab()).focus({ preventScroll: singled === byId("detail") || singled?.matches("h3") });
}

const amendAddress = (hash) => history.replaceState(history.state, "", hash);

// A page that was opened at some address has nothing to go back to, so it goes up a level.
function goBack() {
  const { name, settings } = readAddress();
  if (depth) history.back();
  else if (name.startsWith("note/") && byId("back")) go(byId("back").hash, { replace: true });
  else go([...settings].length ? currentTab().hash : "#overview", { replace: true });
}

function startRouter() {
  history.scrollRestoration = "manual";
  depth = history.state?.depth ?? 0;
  history.replaceState({ ...history.state, depth }, "");
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    // So that Back from a note finds its row.
    if (link.closest("#results") && readAddress().name === "notes") amendAddress(notesAddress({ at: link.hash.slice(1).split("?")[0] }));
    go(link.getAttribute("href"));
  });
  addEventListener("popstate", () => {
    places[depth] = presentPlace();
    // An address that the reader typed is a new entry, and has no state.
    if (!history.state) {
      places.length = depth + 1;
      history.replaceState({ depth: depth + 1 }, "");
    }
    depth = history.state.depth;
    (route(places[depth]) ?? currentTab()).focus({ preventScroll: true, focusVisible: true });
  });
  // A phone's address bar changes the height as it scrolls, which needs no new drawing.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth === width) return;
    width = innerWidth;
    if (inNotes()) return;
    const place = presentPlace();
    const focused = route(place);
    if (place.focused) focused?.focus({ preventScroll: true });
  });
  route()?.focus({ preventScroll: true });
}
