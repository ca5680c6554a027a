"""Runs Gemini CLI as a bare model. It has no options for that, so it gets a home that holds only the sign-in."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hippo import agents, files
from hippo.model import PERSONA_FILE, Launch, Model, ModelError
from hippo.model_programs.sign_in import lend_sign_in

_SIGN_IN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "general": {"enableAutoUpdate": False},
    # With no markers, it looks for instruction files in no folder above the empty one.
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
}
_CARRIED = (("security", "auth"), ("model", "name"), ("privacy", "usageStatisticsEnabled"))
_STRING_OR_COMMENT = re.compile(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/')


def _carried(path: Path) -> dict[str, Any]:
    """Return those of the user's Gemini settings that choose the sign-in, the model and usage statistics."""
    if not path.is_file():
        return {}
    try:
        text = _STRING_OR_COMMENT.sub(r"\1", files.normalise_newlines(files.read_text(path)))
        own = json.loads(text.strip() or "{}")
        return {group: {key: own[group][key]} for group, key in _CARRIED if key in own.get(group, {})}
    except (ValueError, TypeError, AttributeError) as error:
        raise ModelError(f"{path} does not load: {error}") from None


class GeminiModel(Model):
    """Runs `gemini`, which reads a file that the prompt names only if it is in the empty working folder."""

    def __init__(self, model: str) -> None:
        super().__init__(["gemini", "--model", model] if model else ["gemini"], "model")

    @contextmanager
    def prepare(self, folder: Path) -> Iterator[Launch]:
        own, home = agents.get_agent("gemini").home(), folder / ".gemini"
        home.mkdir()
        files.write_text(home / "settings.json", json.dumps(_SETTINGS | _carried(own / "settings.json")))
        # Gemini loads the nearest .env above its folder. This one, even if empty, hides any in the temporary folder.
        found = next((path for path in (own / ".env", own.parent / ".env") if path.is_file()), None)
        files.write_bytes(home / ".env", found.read_bytes() if found else b"", private=True)
        env = {
            "GEMINI_CLI_HOME": str(folder),
            "GEMINI_SYSTEM_MD": str(folder / PERSONA_FILE),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_SANDBOX": "false",
            "NO_BROWSER": "true",
        }
        with lend_sign_in(own, home, _SIGN_IN):
            yield Launch(self.command[1:], env, reads_persona=True)
