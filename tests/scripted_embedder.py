"""An `embed_command` that knows a few synonyms, and writes down each call. It runs as a real child process."""

import json
import os
import sys
import zlib

SYNONYMS = {"automobile": "car", "physician": "doctor", "infant": "baby", "ocean": "sea", "feline": "cat"}
SIZE = 256


def vector(text, salt=""):
    """A word's numbers are as good as random, so texts with no word or synonym in common are unrelated."""
    numbers = [0] * SIZE
    for word in "".join(letter if letter.isalnum() else " " for letter in text.lower()).split():
        state = zlib.crc32(f"{SYNONYMS.get(word, word)}{salt}".encode())
        for place in range(SIZE):
            state = (state * 6364136223846793005 + 1) % 2**64
            numbers[place] += 1 if state >> 63 else -1
    return numbers


if __name__ == "__main__":
    folder, texts = sys.argv[1], json.load(sys.stdin)
    with open(f"{folder}/calls.jsonl", "a") as file:
        print(
            json.dumps({"role": os.environ["HIPPO_MODEL_ROLE"], "texts": texts, "files": os.listdir()}),
            file=file,
        )
    with open(f"{folder}/script.json") as file:
        script = json.load(file)
    if "reply" in script and any(script.get("when", "") in text for text in texts):
        print(script["reply"], file=sys.stderr if script.get("status") else sys.stdout)
        sys.exit(script.get("status", 0))
    sys.stdout.buffer.write(
        json.dumps([vector(text, script.get("salt", "")) for text in texts]).encode(
            script.get("encoding", "ascii")
        )
    )
