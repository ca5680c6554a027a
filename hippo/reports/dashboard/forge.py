"""Works out the forge's addresses for commits and files from a remote's URL, without asking the forge."""

import re
from typing import NamedTuple

from hippo.git import objects, remotes, runner
from hippo.git.locate import Repo
from hippo.notes.format.anchors import Anchor


class Layout(NamedTuple):
    """Where one kind of forge puts a commit and a file, below a repository's address."""

    name: str
    commit: str
    file: str
    lines: str
    """The fragment for a range of lines."""


_GITHUB = Layout("GitHub", "commit", "blob", "L{0}-L{1}")
_GITLAB = Layout("GitLab", "-/commit", "-/blob", "L{0}-{1}")
_GITEA = Layout("Gitea", "commit", "src/commit", "L{0}-L{1}")
_PUBLIC = {
    "github.com": _GITHUB,
    "gitlab.com": _GITLAB,
    "bitbucket.org": Layout("Bitbucket", "commits", "src", "lines-{0}:{1}"),
    "codeberg.org": _GITEA._replace(name="Codeberg"),
}
# By the first label of the host. A company's own Bitbucket has other addresses than bitbucket.org.
_SELF_HOSTED = {
    "github": _GITHUB,
    "gitlab": _GITLAB,
    "gitea": _GITEA,
    "forgejo": _GITEA._replace(name="Forgejo"),
}
_HOST = r"(?:[^/]*@)?(?P<host>[\w.-]+)"
_PATH = r"(?P<path>\w[\w.-]*(?:/\.?[\w-][\w.-]*?)+)(?:\.git)?/*"
_URL = re.compile(
    rf"(?P<scheme>https?|ssh|git|git\+ssh)://{_HOST}(?P<port>:\d+)?/{_PATH}(?:[?#].*)?", re.ASCII | re.I
)
_SCP = re.compile(rf"{_HOST}:/?{_PATH}", re.ASCII)


class Site(NamedTuple):
    """A repository's web address, and the layout of its forge."""

    url: str
    layout: Layout


def parse_remote(url: str) -> Site | None:
    """Return the site that a remote's URL names, or None. Its user, password and query are dropped."""
    found = _URL.fullmatch(url) or _SCP.fullmatch(url)
    if not found:
        return None
    host, scheme = found["host"].lower(), found.groupdict().get("scheme", "ssh").lower()
    # The public forges have other hosts for SSH on port 443, and people name SSH aliases `github.com-work`.
    public = re.sub(r"^(?:www|ssh|altssh)\.|(?<=\.com|\.org)[-_][\w-]+$", "", host)
    if public in _PUBLIC:
        return Site(f"https://{public}/{found['path']}", _PUBLIC[public])
    label, _, domain = host.partition(".")
    if label not in _SELF_HOSTED or not domain:
        return None
    start = f"{scheme}://{host}{found['port'] or ''}" if scheme.startswith("http") else f"https://{host}"
    return Site(f"{start}/{found['path']}", _SELF_HOSTED[label])


def _find_site(repo: Repo) -> Site | None:
    """Return the site of `origin`, or else of the first remote that has one."""
    names = sorted(remotes.list_remotes(repo), key=lambda name: name != "origin")
    urls = (runner.ask(repo, "remote", "get-url", "--", name) or "" for name in names)
    return next(filter(None, map(parse_remote, urls)), None)


class Forge:
    """Knows which commits and files the forge has, so that no link leads to work that is not pushed."""

    def __init__(self, repo: Repo) -> None:
        self.site = _find_site(repo) if repo.head else None
        self.revision: str | None = None
        """The latest commit of this branch that is pushed. Files are linked as it has them."""
        self._unpushed: set[str] = set()
        self._files: set[str] = set()
        self._changed: set[str] = set()
        if not (self.site and repo.head):
            return
        listed = runner.run(repo, "rev-list", "--parents", repo.head, "--not", "--remotes", "--")
        parents = {sha: rest for sha, *rest in map(str.split, listed.splitlines())}
        self._unpushed, self.revision = set(parents), repo.head
        while self.revision in parents:
            self.revision = next(iter(parents[self.revision]), None)
        if self.revision:
            self._files = set(objects.tree_files(repo, self.revision))
            changed = runner.run(repo, "diff-index", "--name-only", "-z", self.revision, "--")
            self._changed = set(changed.split("\0"))

    def has_commit(self, sha: str) -> bool:
        """Tell whether a commit of this history is on the forge."""
        return bool(self.revision) and sha not in self._unpushed

    def has_file(self, path: str) -> bool:
        """Tell whether the linked revision has this file."""
        return path in self._files

    def fragment(self, anchor: Anchor) -> str:
        """Return the fragment for an anchor's lines, or "" if the forge's copy may number them differently."""
        if not (self.site and anchor.lines) or anchor.path in self._changed:
            return ""
        return self.site.layout.lines.format(*anchor.lines)
