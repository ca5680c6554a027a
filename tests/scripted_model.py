"""A model command that replies from a script, and writes down each call. It runs as a real child process."""

import json
import os
import sys

folder, persona = sys.argv[1], sys.argv[2:]
call = {"role": os.environ["HIPPO_MODEL_ROLE"], "prompt": sys.stdin.buffer.read().decode()}
for path in persona:
    with open(path, encoding="utf-8") as file:
        call["persona"] = file.read()
with open(f"{folder}/calls.jsonl", "a") as file:
    print(json.dumps({**call, "files": os.listdir(), "env": dict(os.environ)}), file=file)
with open(f"{folder}/script.json") as file:
    rules = json.load(file)
rule = next(each for each in rules if each["role"] in (None, call["role"]) and each["when"] in call["prompt"])
if rule["run"]:
    os.system(rule["run"])
sys.stdout.buffer.write(rule["reply"].encode())
sys.exit(rule["status"])
