// Links to the forge. The HTML marks only the commits and files that the forge has.
const forgeLink = (href, attributes, label) => element("a", { href, target: "_blank", rel: "noreferrer", ...attributes }, label);

function fileLink(path, fragment = "") {
  const { fileUrl, forgeName } = document.body.dataset;
  const href = fileUrl + path.split("/").map(encodeURIComponent).join("/") + (fragment && `#${fragment}`);
  return forgeLink(href, { class: "forge" }, `View on ${forgeName}`);
}

function linkCommits(root) {
  const { commitUrl, forgeName } = document.body.dataset;
  for (const sha of all(".sha", root)) {
    sha.replaceWith(forgeLink(commitUrl + sha.textContent, { title: `The commit on ${forgeName}` }, sha.cloneNode(true)));
  }
  return root;
}
