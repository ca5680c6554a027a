"""Chooses the program that the clerk asks."""

import os

from hippo import config, files
from hippo.errors import HippoError, Malformed
from hippo.model import Model
from hippo.model_programs.choice import choose_model, named_model

_OWN = "model_command"


def choose_backend(user: config.UserSettings) -> Model:
    """Return the clerk's model, as the environment variables or else the `clerk` setting name it.

    With neither, it is the `model` setting's, or else Codex if that is installed, or else the user's model.
    """
    if isinstance(user.clerk, str):
        setting = user.clerk
    elif not user.model and files.find_program("codex"):
        setting = "codex"
    elif user.model_command is None:
        setting = user.model or choose_model(user).name
    else:
        setting = _OWN
    named, _, its_model = setting.partition("/")
    backend = os.environ.get("HIPPO_CLERK_BACKEND", "").strip().lower() or named
    model = os.environ.get("HIPPO_CLERK_MODEL", "").strip() or (its_model if backend == named else "")
    if backend == _OWN:
        # The user's own command can read HIPPO_CLERK_MODEL for itself.
        return choose_model(user)
    try:
        return named_model(config.check_model_name(f"{backend}/{model}" if model else backend))
    except Malformed:
        raise HippoError(
            f"HIPPO_CLERK_BACKEND is {backend!r}, and the model is {model!r}",
            f"choose from claude, codex, gemini, {_OWN}, or ollama with HIPPO_CLERK_MODEL",
        ) from None
