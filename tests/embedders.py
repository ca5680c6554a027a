"""Two embedders that need no download: a scripted command, and a model with one layer."""

import json
import struct
import sys
from pathlib import Path

import pytest

from tests import scripted_embedder


class Command:
    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        folder.mkdir()
        self.line = [sys.executable, "-IS", scripted_embedder.__file__, str(folder)]
        self.configure(self.line)
        self.script()
        self.calls()

    def configure(self, line):
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(f"embed_command = {json.dumps(line)}\n")

    def script(self, **keys):
        """`salt` makes it another model. `reply` and `status` are its answer to a call that has the text `when`."""
        (self.folder / "script.json").write_text(json.dumps(keys))

    def calls(self):
        """Since the last look."""
        log = self.folder / "calls.jsonl"
        lines = log.read_text().splitlines() if log.exists() else []
        log.write_text("")
        return list(map(json.loads, lines))

    def embedded(self):
        """The texts since the last look, but for queries."""
        return sorted(text for call in self.calls() if call["role"] == "embed" for text in call["texts"])


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(*fields):
    """Protocol Buffers, from pairs of a field's number and its value."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += _varint(number << 3) + _varint(value)
        else:
            raw = value.encode() if isinstance(value, str) else value
            data += _varint(number << 3 | 2) + _varint(len(raw)) + raw
    return data


def tiny_model(folder, salt=""):
    """An ONNX graph that looks each token up in a table. The field numbers are those of onnx.proto."""
    pytest.importorskip("onnxruntime")
    words = ["?", *scripted_embedder.SYNONYMS, *scripted_embedder.SYNONYMS.values()]
    size, (floats, integers) = scripted_embedder.SIZE, (1, 7)
    numbers = [number for word in words for number in scripted_embedder.vector(word, salt)]
    table = [
        (1, len(words)),
        (1, size),
        (2, floats),
        (8, "table"),
        (9, struct.pack(f"<{len(numbers)}f", *numbers)),
    ]

    def tensor(name, element):
        return _message((1, name), (2, _message((1, _message((1, element))))))

    graph = _message(
        (1, _message((1, "table"), (1, "input_ids"), (2, "tokens"), (4, "Gather"))),
        (2, "tiny"),
        (5, _message(*table)),
        (11, tensor("input_ids", integers)),
        (12, tensor("tokens", floats)),
    )
    vocabulary = {word: number for number, word in enumerate(words)}
    tokeniser = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    folder = Path(folder)
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx/model.onnx").write_bytes(_message((1, 8), (7, graph), (8, _message((2, 13)))))
    (folder / "tokenizer.json").write_text(json.dumps(tokeniser))
    return folder
