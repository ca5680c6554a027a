"""Turns the user's settings into a model. Every feature that asks a model gets it here."""

from hippo import config, files
from hippo.model import Model
from hippo.model_programs.claude import ClaudeModel
from hippo.model_programs.codex import CodexModel
from hippo.model_programs.gemini import GeminiModel
from hippo.model_programs.ollama import OllamaModel

_PROGRAMS = {"claude": ClaudeModel, "codex": CodexModel, "gemini": GeminiModel, "ollama": OllamaModel}
# Ollama is not among them, since it has no default model.
_DEFAULTS = ("claude", "codex", "gemini")


def named_model(name: str) -> Model:
    """Return the model for a value of the `model` setting, such as `codex` or `ollama/qwen3`."""
    program, _, model = name.partition("/")
    return _PROGRAMS[program](model)


def _installed_default() -> str | None:
    return next((name for name in _DEFAULTS if files.find_program(name)), None)


def choose_model(user: config.UserSettings) -> Model:
    """Return the user's model: `model_command`, or else `model`, or else the first program that is installed."""
    if user.model_command is not None:
        return Model(user.model_command, "model_command")
    return named_model(user.model or _installed_default() or _DEFAULTS[0])


def choose_reviewer(user: config.UserSettings) -> Model:
    """Return the model that reviews: `reviewer_command`, or else the user's model."""
    return Model(user.reviewer_command, "reviewer_command") if user.reviewer_command else choose_model(user)


def why_no_model(user: config.UserSettings) -> str | None:
    """Return why the user has no model, or None. A program that they named counts, even if it is missing."""
    if user.model_command is not None:
        return None if user.model_command else "model_command is empty"
    if user.model or _installed_default():
        return None
    return f"none of {', '.join(_DEFAULTS)} is installed"
