"""Runs a model through Ollama's own client, which has no tools, hooks or instruction files."""

import re

from hippo.model import Model


class OllamaModel(Model):
    """Runs `ollama run`."""

    # For a model that can see or hear, the client sends any such file that the prompt names, and cuts the name out.
    mention = re.compile(r"(?i)\.(?=(?:jpe?g|png|webp|wav)\b)")

    def __init__(self, model: str) -> None:
        super().__init__(["ollama", "run", "--nowordwrap", "--hidethinking", model], "model")
