"""Defines a question to a model and its answer, and asks the user's model programs."""

from collections.abc import Callable
from typing import NamedTuple

from hippo.config import UserSettings
from hippo.model_programs.choice import choose_model, choose_reviewer

REVIEWER = "reviewer"


class Question(NamedTuple):
    """Holds what one call sends to a model."""

    role: str
    persona: str
    prompt: str
    subject: str
    """A hash of all that the answer depends on. An answer is outdated once this has changed."""
    refused: tuple[str, ...] = ()
    """Where this is a second try, why code refused each proposal of the first."""


class Answer(NamedTuple):
    """Holds a model's reply, and the name of the program or agent that gave it."""

    text: str
    by: str


Asker = Callable[[Question], Answer]


def program_asker(user: UserSettings) -> Asker:
    """Return a function that puts each question to the program that the user's settings name for its role."""
    proposer = choose_model(user)
    reviewer = choose_reviewer(user)

    def ask(question: Question) -> Answer:
        model = reviewer if question.role == REVIEWER else proposer
        return Answer(model.ask(question.role, question.persona, question.prompt), model.name)

    return ask
