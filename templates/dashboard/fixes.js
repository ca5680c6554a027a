// The fixes view: the map, and under it a row for each file that opens to show its fixes.
const FIRST_FILES = 20;
const FIRST_FIXES = 10;

const hotspots = once(() =>
  all("#hotspots details").map((row) => {
    const numbers = row.dataset.fixes.trim().split(" ");
    return { row, path: row.dataset.path, numbers, fixes: numbers.length, commits: +row.dataset.commits };
  }),
);
const fixTable = once(() => byId("fix-table").textContent.split("\n"));

function fixRow(number) {
  const [sha, day, pushed, ...title] = fixTable()[number].split(" ");
  const id = element("code", { class: pushed === "1" && "sha" }, sha);
  return linkCommits(element("li", { tabindex: "-1" }, id, " ", element("span", {}, title.join(" ")), " ", element("time", {}, day)));
}

// Fills a file's row when it is first opened.
function listFixes({ row, path, numbers }) {
  if (row.querySelector(".fix-list")) return;
  const notes = allNotes().filter((note) => note.active && cites(note, path)).length;
  const toNotes = notes > 0 && element("a", { href: address("notes", { file: path }) }, `${counted(notes, "note")} on this file`);
  const links = element("p", {}, toNotes, "pushed" in row.dataset && fileLink(path));
  const list = element("ul", {}, ...numbers.slice(0, FIRST_FIXES).map(fixRow));
  const more = element("button", { type: "button" }, `Show all ${counted(numbers.length, "fix", "fixes")}`);
  more.addEventListener("click", () => {
    list.append(...numbers.slice(FIRST_FIXES).map(fixRow));
    list.children[FIRST_FIXES].focus();
    more.remove();
  });
  row.append(element("div", { class: "fix-list" }, links, list, numbers.length > FIRST_FIXES && more));
}

function showFixes(settings, place) {
  if (!byId("hotspots")) return;
  const [asked, file] = [settings.get("in") ?? "", settings.get("file")];
  const folder = asked.endsWith("/") && hotspots().some((each) => each.path.startsWith(asked)) ? asked : "";
  const parts = folder.split("/").slice(0, -1);
  const crumb = (name, depth) =>
    depth === parts.length
      ? element("strong", { tabindex: "-1" }, name)
      : element("a", { href: address("fixes", { in: parts.slice(0, depth).map((part) => `${part}/`).join("") }) }, name);
  byId("crumbs").replaceChildren(...["All files", ...parts].flatMap((name, depth) => [depth ? " / " : "", crumb(name, depth)]));
  drawMap(byId("large-map"), folder, file);
  const inside = hotspots().filter((each) => each.path.startsWith(folder));
  const shown = new Set(settings.get("all") ? inside : inside.slice(0, FIRST_FILES));
  for (const each of hotspots()) {
    each.row.open = each.path === file || Boolean(place?.open.includes(each.row));
    each.row.hidden = !shown.has(each) && !each.row.open;
    if (each.row.open) listFixes(each);
  }
  byId("more-files").hidden = shown.size === inside.length;
  byId("more-files").onclick = () => {
    for (const each of inside) each.row.hidden = false;
    byId("more-files").hidden = true;
    amendFixes({ all: "1" });
    inside[FIRST_FILES].row.firstElementChild.focus();
  };
  const chosen = inside.find((each) => each.path === file)?.row;
  chosen?.scrollIntoView({ block: "nearest" });
  return chosen?.firstElementChild ?? (folder && byId("crumbs").lastChild);
}

const amendFixes = (changes) => amendAddress(address("fixes", { ...Object.fromEntries(readAddress().settings), ...changes }));

function prepareFixes() {
  for (const each of hotspots()) {
    // The row opens or closes after the click.
    each.row.firstElementChild.addEventListener("click", () => {
      listFixes(each);
      amendFixes({ file: !each.row.open && each.path });
    });
  }
}
