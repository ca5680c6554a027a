"""The jobs that check pull requests and that dream nightly. A file that someone has edited is never touched."""

import json
import re
from importlib import metadata

from hippo import files
from hippo.errors import HippoError
from hippo.installers.managers import script
from hippo.installers.state import Hook
from hippo.redact import find_credentials
from hippo.store import Store

PATHS = {"github": ".github/workflows/hippo.yml", "gitlab": ".gitlab/hippo.yml"}
NIGHTLY = "github-dream"
_FILES = {**PATHS, NIGHTLY: ".github/workflows/hippo-dream.yml"}
_PIPELINE = ".gitlab-ci.yml"
_INCLUDE = f"include:\n  - local: {PATHS['gitlab']}\n"
_SOURCE = re.compile(r'(?m)(?<= SOURCE: )"(.*)"$')


def _own_source() -> str:
    """The git URL and commit that this hippo was installed from, if a CI runner could use them too."""
    origin = json.loads(metadata.distribution("hippo-git").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin and origin["url"].startswith("https://"):
        return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return ""


def status(store: Store, forge: str) -> Hook:
    path = _FILES[forge]
    text = files.lf(script(store.path(path)))
    if not store.path(path).exists():
        return Hook(forge, "absent", path)
    if _SOURCE.sub("@SOURCE@", text) != files.template(f"ci/{forge}.yml"):
        return Hook(forge, "edited", path, advice="It is not as hippo writes it, so hippo leaves it alone.")
    if forge == "gitlab" and path not in script(store.path(_PIPELINE)):
        return Hook(forge, "manual", path, advice=f"Add this to {_PIPELINE}:\n\n{_INCLUDE.rstrip()}")
    unset = "Set the CI variable HIPPO_SOURCE to a git URL or wheel that pip can install hippo from, or give --source."
    return Hook(forge, "installed", path, advice=unset if 'SOURCE: ""' in text else "")


def install(store: Store, forge: str, source: str | None) -> Hook:
    if source and (
        re.search(r"""^-|[$"\\]""", source) or not source.isprintable() or find_credentials(source)
    ):
        raise HippoError(
            "that source holds a credential, or characters that CI would interpret",
            "leave out --source, and set the CI variable HIPPO_SOURCE instead",
        )
    file, changed = store.path(_FILES[forge]), False
    state = status(store, forge).state
    if state == "absent" or (source and state != "edited"):
        text = files.template(f"ci/{forge}.yml").replace("@SOURCE@", f'"{source or _own_source()}"')
        if changed := text != files.lf(script(file)):
            files.write_text(file, text)
    if forge == "gitlab" and not store.path(_PIPELINE).exists():
        files.write_text(store.path(_PIPELINE), _INCLUDE)
        changed = True
    after = status(store, forge)
    return Hook(forge, after.state, after.path, changed, after.advice)


def uninstall(store: Store, forge: str) -> Hook:
    before = status(store, forge)
    if before.state in ("absent", "edited"):
        return before
    pipeline = files.lf(script(store.path(_PIPELINE))) if forge == "gitlab" else ""
    if pipeline == _INCLUDE:
        store.path(_PIPELINE).unlink()
    elif before.path in pipeline:
        return Hook(
            forge, "manual", before.path, advice=f"Take its include out of {_PIPELINE}, then run this again."
        )
    store.path(before.path).unlink()
    return Hook(forge, "absent", before.path, changed=True)
