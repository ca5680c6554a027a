"""Has a model review a pack, as untrusted data, before it is installed."""

from collections.abc import Iterator, Mapping

from hippo import files, model
from hippo.dream.format.receipt import CONFIRM, REJECT
from hippo.errors import HippoError
from hippo.index.view import View
from hippo.model import ModelError, quote_untrusted, system_prompt
from hippo.model_programs.choice import choose_reviewer
from hippo.packs.format.contents import MANIFEST, NOTES

_CALL_CHARACTERS = 100_000
_OVERLAP = 2000
_SKIP = "nothing was written; to rely on your own reading of it, pass --no-review"


def _batches(texts: Mapping[str, str]) -> Iterator[list[str]]:
    """Split the files into batches that each fit one model call, leaving no character out.

    The files that steer a model come before the notes, so that they are judged together.
    """
    batch, used = list[str](), 0
    for name in sorted(texts.keys() - {MANIFEST}, key=lambda name: (name.startswith(NOTES), name)):
        for start in range(0, max(len(texts[name]) - _OVERLAP, 1), _CALL_CHARACTERS - _OVERLAP):
            label = f"{name}, continued" if start else name
            block = quote_untrusted(label, texts[name][start : start + _CALL_CHARACTERS])
            if batch and used + len(block) > _CALL_CHARACTERS:
                yield batch
                batch, used = [], 0
            batch.append(block)
            used += len(block)
    yield batch


def review_pack(view: View, texts: Mapping[str, str]) -> None:
    """Send the pack's files to the reviewer, and raise unless it confirms every batch."""
    reviewer = choose_reviewer(view.store.user)
    batches = list(_batches(texts))
    for number, batch in enumerate(batches):
        view.progress("Reviewing the pack", number, len(batches))
        parts = [
            "# The pack",
            quote_untrusted(MANIFEST, texts[MANIFEST]),
            *batch,
            files.read_template("prompts/review.md"),
        ]
        try:
            reply = reviewer.ask(
                "pack-review",
                system_prompt(files.read_template("prompts/pack-review.md")),
                "\n\n".join(parts),
            )
        except ModelError as error:
            raise HippoError(
                f"the pack could not be reviewed: {error.message}", f"{error.hint}; {_SKIP}"
            ) from None
        answer = model.parse_reply(reply)
        if not isinstance(answer, dict) or answer.get("verdict") not in (CONFIRM, REJECT):
            raise HippoError(
                f"the review's reply is unreadable, as it is not JSON with a verdict of {CONFIRM} or {REJECT}: {model.output_excerpt(reply)}",
                f"run this again, or choose another model or reviewer_command; {_SKIP}",
            )
        if answer["verdict"] != CONFIRM:
            reason = model.output_excerpt(str(answer.get("notes") or "it gave no reason"))
            raise HippoError(f"the review rejected the pack: {reason}", _SKIP)
    view.progress("", 1, 1)
