// The map of fixes: folders and files as nested rectangles.

// What is directly in a folder. A chain of folders with nothing else in them is one entry.
function entriesOf(files, folder) {
  const groups = new Map();
  for (const file of files) {
    const name = file.path.slice(folder.length).split("/")[0];
    groups.get(name)?.push(file) ?? groups.set(name, [file]);
  }
  const entries = [...groups.values()].map((inside) => {
    const parts = inside[0].path.split("/");
    const start = (depth) => parts.slice(0, depth).join("/") + "/";
    let depth = parts.length - 1;
    while (depth && !inside.every((file) => file.path.startsWith(start(depth)))) depth--;
    const path = inside.length > 1 ? start(depth) : inside[0].path;
    const sum = (key) => inside.reduce((total, file) => total + file[key], 0);
    return { inside, path, name: path.slice(folder.length), fixes: sum("fixes"), commits: sum("commits") };
  });
  return entries.sort((a, b) => b.fixes - a.fixes);
}

// Fills the box in strips along its shorter side, each as long as makes its cells nearest to square.
function* tiled(entries, [x, y, width, height]) {
  const scale = (width * height) / entries.reduce((total, entry) => total + entry.fixes, 0);
  for (let first = 0; first < entries.length; ) {
    const side = Math.min(width, height);
    const skew = (area, last) => {
      const square = (area / side) ** 2;
      return Math.max((entries[first].fixes * scale) / square, square / (entries[last].fixes * scale));
    };
    let end = first + 1;
    let area = entries[first].fixes * scale;
    while (end < entries.length && skew(area + entries[end].fixes * scale, end) <= skew(area, end - 1)) {
      area += entries[end++].fixes * scale;
    }
    const [thickness, upright] = [area / side, width >= height];
    let along = 0;
    for (const entry of entries.slice(first, end)) {
      const length = (entry.fixes * scale) / thickness;
      yield [entry, upright ? [x, y + along, thickness, length] : [x + along, y, length, thickness]];
      along += length;
    }
    [x, y, width, height] = upright ? [x + thickness, y, width - thickness, height] : [x, y + thickness, width, height - thickness];
    first = end;
  }
}

function* mapCells(files, folder, box, view) {
  const unit = view.unit;
  for (const [entry, [x, y, width, height]] of tiled(entriesOf(files, folder), box)) {
    const isFolder = entry.inside.length > 1;
    const opened = isFolder && width > 4 * unit && height > 4 * unit;
    const labelled = width > 2.6 * unit && height > 1.4 * unit;
    const title = isFolder ? `${entry.path}: ${counted(entry.inside.length, "file")}` : `${entry.path}: ${counted(entry.fixes, "fix", "fixes")} in ${counted(entry.commits, "commit")}`;
    const href = address("fixes", isFolder ? { in: entry.path } : { in: view.folder, file: entry.path });
    const attributes = { class: opened ? "folder" : "file", href, title, "aria-label": title, "aria-current": entry.path === view.file && "true" };
    // The list has every file, so the keyboard need not visit the specks.
    const cell = element("a", { ...attributes, tabindex: !labelled && "-1" });
    if (labelled) cell.append(element(opened ? "span" : "strong", {}, entry.name));
    if (labelled && !opened && height > 2.5 * unit) cell.append(element("span", {}, width > 4.5 * unit ? counted(entry.fixes, "fix", "fixes") : `${entry.fixes}`));
    const head = 1.25 * unit;
    Object.assign(cell.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${opened ? head : height}px` });
    cell.style.setProperty("--heat", `${Math.min(entry.fixes / entry.commits, 0.6) * 80}%`);
    yield cell;
    if (opened) yield* mapCells(entry.inside, entry.path, [x + 1, y + head, width - 2, height - head - 1], view);
  }
}

function drawMap(map, folder = "", file = "") {
  const files = hotspots().filter((each) => each.path.startsWith(folder));
  map?.replaceChildren(...mapCells(files, folder, [0, 0, map.clientWidth, map.clientHeight], { folder, file, unit: rem() }));
}
