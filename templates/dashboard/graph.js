// The links between notes. A small brain is drawn whole, and a large one around the chosen note.
const MAX_NODES = 70;
const INWARD = { "links to": "linked from", "superseded by": "supersedes", contradicts: "contradicts" };

// For each note that has any, its links in both directions. The most linked come first.
const linksOf = once(() => {
  const links = new Map();
  const add = (note, link) => links.get(note)?.push(link) ?? links.set(note, [link]);
  for (const row of all("#all-notes [data-link]")) {
    const [from, to] = [row.closest("article").id, row.lastElementChild.hash.slice(1)].map((key) => notesByKey().get(key));
    add(from, { other: to, kind: row.dataset.link, outward: true });
    add(to, { other: from, kind: INWARD[row.dataset.link] });
  }
  return new Map([...links].sort((a, b) => b[1].length - a[1].length));
});

// Each note that is linked with this one, and in which ways.
function neighboursOf(note) {
  const ways = new Map();
  for (const { other, kind } of linksOf().get(note)) ways.set(other, [...(ways.get(other) ?? []), kind]);
  return ways;
}

// Nearest first. If all fit, the choice changes nothing, so that the picture holds still.
function notesToDraw(chosen, room) {
  const whole = linksOf().size <= room;
  const drawn = new Set();
  for (const start of chosen && !whole ? [chosen] : linksOf().keys()) {
    const group = new Set(drawn.has(start) ? [] : [start]);
    for (const note of group) {
      for (const { other } of linksOf().get(note)) if (drawn.size + group.size < room) group.add(other);
    }
    for (const note of group) drawn.add(note);
    if (drawn.size > room - 2 && !whole) break;
  }
  return [...drawn];
}

// Nodes repel, links pull, and a weak pull to the middle keeps groups together. It uses no chance.
function settle(nodes, edges) {
  nodes.forEach((node, at) => Object.assign(node, { x: Math.sqrt(at) * Math.cos(at * 2.4), y: Math.sqrt(at) * Math.sin(at * 2.4) }));
  for (let heat = 1; heat > 0.005; heat *= 0.985) {
    for (const node of nodes) {
      [node.dx, node.dy] = [-0.7 * node.x, -0.7 * node.y];
      for (const other of nodes) {
        const [x, y] = [node.x - other.x, node.y - other.y];
        const square = x * x + y * y + 0.001;
        node.dx += x / square;
        node.dy += y / square;
      }
    }
    for (const { from, to } of edges) {
      const [x, y] = [to.x - from.x, to.y - from.y];
      const pull = 0.45 * Math.hypot(x, y);
      [from.dx, from.dy, to.dx, to.dy] = [from.dx + x * pull, from.dy + y * pull, to.dx - x * pull, to.dy - y * pull];
    }
    for (const node of nodes) {
      const share = Math.min(heat / (Math.hypot(node.dx, node.dy) || 1), 0.2);
      [node.x, node.y] = [node.x + node.dx * share, node.y + node.dy * share];
    }
  }
}

function stretch(nodes, axis, size, margin) {
  const values = nodes.map((node) => node[axis]);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const scale = Math.min((size - 2 * margin) / (most - least || 1), size / 5);
  for (const node of nodes) node[axis] = size / 2 + (node[axis] - (least + most) / 2) * scale;
}

// A title as one or two short lines, broken at a space where there is one.
function labelLines(title) {
  const lines = title.match(/\S.{0,19}(?=\s|$)|\S{1,20}/gu) ?? [];
  return lines.length > 2 ? [lines[0], `${lines[1]}…`] : lines;
}

// Each label goes on the side of its dot where it hides least of the lines. One that fits nowhere shows on hover and focus.
function placeLabels(nodes, edges, width, height) {
  const points = edges.flatMap(({ from, to }) =>
    Array.from({ length: 20 }, (_, step) => [from.x + ((to.x - from.x) * step) / 20, from.y + ((to.y - from.y) * step) / 20]),
  );
  const hides = ([left, top, right, bottom]) => points.filter(([x, y]) => x > left && x < right && y > top && y < bottom).length;
  const taken = nodes.map(({ x, y, radius }) => [x - radius, y - radius, x + radius, y + radius]);
  const clear = ([left, top, right, bottom]) =>
    left >= 0 && top >= 0 && right <= width && bottom <= height &&
    taken.every((box) => right < box[0] || left > box[2] || bottom < box[1] || top > box[3]);
  const sizes = nodes.map(({ link }) => link.lastChild.getBBox());
  nodes.forEach(({ x, y, radius, link }, at) => {
    const [size, gap] = [sizes[at], radius + 2];
    const centred = Math.max(Math.min(x - size.width / 2, Math.floor(width - size.width)), 0);
    const level = y - size.height / 2;
    const corners = [[centred, y + gap], [centred, y - gap - size.height], [x + gap + 2, level], [x - gap - 2 - size.width, level]];
    const boxes = corners.map(([left, top]) => [left, top, left + size.width, top + size.height]);
    const [box] = boxes.filter(clear).sort((a, b) => hides(a) - hides(b));
    if (box) taken.push(box);
    else link.classList.add("crowded");
    const [left, top] = box ?? boxes[y < height / 2 ? 0 : 1];
    link.lastChild.setAttribute("transform", `translate(${left - size.x} ${top - size.y})`);
  });
}

function drawGraph(chosen) {
  const graph = byId("graph");
  const [width, height, unit] = [graph.clientWidth, graph.clientHeight, rem()];
  const shape = (tag, attributes, ...children) => filled(document.createElementNS(graph.namespaceURI, tag), attributes, children);
  const room = Math.min(MAX_NODES, Math.floor((width * height) / (26 * unit * unit)));
  const nodes = new Map(notesToDraw(chosen, room).map((note) => [note, { note, radius: Math.min(3 + 1.6 * Math.sqrt(linksOf().get(note).length), 12) }]));
  const edges = [...nodes].flatMap(([note, from]) =>
    linksOf().get(note).filter((link) => link.outward && nodes.has(link.other)).map(({ other, kind }) => ({ from, to: nodes.get(other), kind })),
  );
  const placed = [...nodes.values()];
  settle(placed, edges);
  stretch(placed, "x", width, Math.min(4.5 * unit, width / 8));
  stretch(placed, "y", height, 2.5 * unit);
  const near = new Set(chosen ? [chosen, ...neighboursOf(chosen).keys()] : nodes.keys());
  const lines = edges.map(({ from, to, kind }) => {
    const short = (to.radius + 2) / Math.hypot(to.x - from.x, to.y - from.y) || 0;
    const ends = { x1: from.x, y1: from.y, x2: to.x - (to.x - from.x) * short, y2: to.y - (to.y - from.y) * short };
    const far = chosen && from.note !== chosen && to.note !== chosen;
    return shape("line", { ...ends, class: `${kind.split(" ")[0]} ${far ? "far" : ""}`, "marker-end": kind !== "contradicts" && "url(#arrow)" });
  });
  for (const node of placed) {
    const { note, x, y, radius } = node;
    const classes = [!note.active && "inactive", note.flags.includes("disputed") && "disputed", !near.has(note) && "far"];
    node.link = shape(
      "a",
      { href: address("links", { note: note.key }), class: classes.filter(Boolean).join(" "), "aria-current": note === chosen && "true" },
      shape("title", {}, note.title),
      shape("circle", { cx: x, cy: y, r: radius }),
      shape("text", { "aria-hidden": "true" }, ...labelLines(note.title).map((line) => shape("tspan", { x: "0", dy: "1.15em" }, line))),
    );
  }
  graph.lastElementChild.replaceChildren(...lines, ...placed.map((node) => node.link));
  const rank = ({ note, radius }) => 100 * ((note === chosen) + near.has(note)) + radius;
  placeLabels(placed.sort((a, b) => rank(b) - rank(a)), edges, width, height);
  return placed.length;
}

function showLinks(settings) {
  if (!byId("graph")) return;
  const asked = notesByKey().get(settings.get("note"));
  const chosen = linksOf().has(asked) ? asked : null;
  const drawn = drawGraph(chosen);
  const total = linksOf().size;
  byId("drawn").textContent = drawn < total ? `Of the ${total.toLocaleString("en")} linked notes, ${drawn} are drawn. Choose one to see those around it.` : "";
  const row = (note, said) =>
    element("li", {}, element("a", { href: address("links", { note: note.key }) }, note.title), element("span", { class: "aside" }, said));
  const rows = chosen
    ? [...neighboursOf(chosen)].slice(0, 200).map(([other, kinds]) => row(other, kinds.sort().reverse().join(", ")))
    : [...linksOf()].slice(0, 30).map(([note, links]) => row(note, counted(links.length, "link")));
  const heading = element("h3", { tabindex: "-1" }, chosen ? chosen.title : "Most linked");
  const ways = chosen && element("p", {}, element("a", { href: `#${chosen.key}` }, "Read it"), " · ", element("a", { href: "#links" }, "Most linked"));
  byId("neighbours").replaceChildren(heading, ways ?? "", element("ul", { class: "rows" }, ...rows));
  byId("neighbours").scrollTop = 0;
  return chosen && heading;
}
