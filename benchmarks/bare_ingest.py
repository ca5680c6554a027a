"""The least that indexes Claude Code transcripts: parse each line, and insert its text into FTS5.

Usage: python benchmarks/bare_ingest.py FOLDER DATABASE
"""

import json
import sqlite3
import sys
from pathlib import Path


def texts(content: str | list[dict]) -> list[str]:
    if isinstance(content, str):
        return [content]
    said = (
        block.get("text") or block.get("content") or " ".join(block.get("input", {}).values())
        for block in content
    )
    return list(filter(None, said))


db = sqlite3.connect(sys.argv[2])
db.execute("CREATE VIRTUAL TABLE turns USING fts5(text, tokenize='porter unicode61')")
with db:
    for path in Path(sys.argv[1]).rglob("*.jsonl"):
        with path.open("rb") as file:
            rows = ((text,) for line in file for text in texts(json.loads(line)["message"]["content"]))
            db.executemany("INSERT INTO turns VALUES (?)", rows)
