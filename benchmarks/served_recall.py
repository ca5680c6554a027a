"""A recall from `hippo serve` at 10,000 notes, against the import floor, with one client and with 32.

Notes and queries are REPO's commit messages, unless REPO has committed notes of its own. Then those are served, and
their titles are the queries. Given 800 different ones, none is sent twice. Each client keeps its connection open.
Last, it times a remember together with the recall after it.
Usage: python benchmarks/served_recall.py REPO
"""

import http.client
import json
import os
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

from harness import FLOOR, HIPPO, clone, commit_brain, cost, git, median_seconds, scratch

NOTES = 10_000
CLIENTS = 32
WARM_UP = 20
ROUNDS = 3
REQUESTS_A_ROUND = 128
WRITES = 15


def write_notes(repo: Path) -> None:
    messages = git(repo, "log", "-z", "--no-merges", f"-{NOTES}", "--format=%B").strip("\0").split("\0")
    cost([HIPPO, "init"], repo)
    for n in range(NOTES):
        text = f"---\nid: n{n}\ntags: [t{n % 30}]\n---\n# {messages[n % len(messages)]}\n\nCase {n}.\n"
        (repo / f".hippo/notes/note-{n}.md").write_text(text, encoding="utf-8")
    commit_brain(repo)


def shuffled_titles(repo: Path) -> list[str]:
    lines = git(repo, "grep", "-h", "^# ", "--", ".hippo/notes").split("\n")
    titles = sorted({line[2:] for line in lines if line[2:].strip()})
    random.Random(0).shuffle(titles)
    return list(islice(cycle(titles), WARM_UP + 2 * ROUNDS * REQUESTS_A_ROUND + WRITES))


def post(connection: http.client.HTTPConnection, key: str, route: str, values: dict[str, str]) -> float:
    """The time of one request."""
    started, body = time.perf_counter(), json.dumps(values).encode()
    connection.request("POST", f"/v1/{route}", body, {"Authorization": f"Bearer {key}"})
    response = connection.getresponse()
    answer = json.loads(response.read())
    assert response.status == 200, answer
    return time.perf_counter() - started


def client(port: int, key: str, queries: list[str]) -> list[float]:
    """The time of each recall."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        return [post(connection, key, "recall", {"query": query}) for query in queries]


def writer(port: int, key: str, titles: list[str]) -> list[float]:
    """The time of each remember, with that of a recall of its words."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        return [
            post(connection, key, "remember", {"text": title})
            + post(connection, key, "recall", {"query": title})
            for title in titles
        ]


def load(port: int, key: str, queries: list[str], clients: int) -> tuple[list[float], float]:
    """Takes one round's queries off the list. Returns the time of each recall, and of the round."""
    taken, started = [queries.pop() for _ in range(REQUESTS_A_ROUND)], time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, port, key, taken[n::clients]) for n in range(clients)]
    return [seconds for each in running for seconds in each.result()], time.perf_counter() - started


def main(source: Path) -> None:
    with scratch() as home:
        repo = clone(source, home)
        if not git(repo, "ls-files", ".hippo/notes/*.md"):
            write_notes(repo)
        queries = shuffled_titles(repo)
        cost([HIPPO, "recall", "case"], repo)
        key = json.loads(subprocess.check_output([HIPPO, "auth", "create", "--json"]))["key"]
        command, env = [HIPPO, "serve", "--port", "0", "--json"], {**os.environ, "HIPPO_CALLER_RPS": "0"}
        server = subprocess.Popen(command, cwd=repo, env=env, stdout=subprocess.PIPE)
        try:
            port = urlsplit(json.loads(server.stdout.readline())["url"]).port
            client(port, key, [queries.pop() for _ in range(WARM_UP)])
            floors, alone, together = [], [], []
            for _ in range(ROUNDS):
                floors += [cost(FLOOR, repo) for _ in range(7)]
                alone.append(load(port, key, queries, 1))
                together.append(load(port, key, queries, CLIENTS))
            written = statistics.median(writer(port, key, queries))
        finally:
            server.terminate()
            usage = os.wait4(server.pid, 0)[2]
    floor = median_seconds(floors)
    median = statistics.median(seconds for times, _ in alone for seconds in times)
    one, many = (
        ROUNDS * REQUESTS_A_ROUND / sum(seconds for _, seconds in each) for each in (alone, together)
    )
    print(
        f"a served recall: {median * 1000:.1f} ms, {median / floor:.2f}x the floor of {floor * 1000:.0f} ms"
    )
    print(f"one client: {one:.0f} a second; {CLIENTS} clients: {many:.0f} a second ({many / one:.2f}x)")
    print(f"a remember and the recall after it: {written * 1000:.0f} ms, {written / floor:.1f}x the floor")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(f"the server: {megabytes:.0f} MB, and {usage.ru_utime + usage.ru_stime:.1f} s of CPU in all")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
