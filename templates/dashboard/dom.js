// The HTML holds all the data, and these scripts only read it. None of them turns a text into markup.
document.documentElement.classList.add("js");

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const element = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

function setCurrent(nodes, current) {
  for (const node of nodes) node.ariaCurrent = node === current ? "true" : null;
}

// A view and its settings, as a link.
function address(view, settings) {
  const query = new URLSearchParams(Object.entries(settings).filter(([, value]) => value)).toString();
  return `#${view}${query && "?"}${query}`;
}

function once(make) {
  let made;
  return () => (made ??= make());
}
