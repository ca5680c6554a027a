"""32 clients on `hippo serve` for a minute, with no rate limit, and a kill and restart in the middle.

One request in five is a remember, and the rest are recalls. The server is one of two replicas that sync through
a bare remote. The baseline is one client on the same server, before and after the load, which adds notes.
The time for which the server is down is left out.
Usage: python benchmarks/server_load.py REPO [SECONDS]
"""

import http.client
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from harness import HIPPO, cost, git, scratch

CLIENTS = 32
ALONE_SECONDS = 10


def start(repo: Path, port: int) -> subprocess.Popen[bytes]:
    command = [HIPPO, "serve", "--port", str(port), "--sync", "memory", "--json"]
    server = subprocess.Popen(
        command, cwd=repo, env={**os.environ, "HIPPO_CALLER_RPS": "0"}, stdout=subprocess.PIPE
    )
    server.stdout.readline()
    return server


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def client(port: int, key: str, titles: list[str], seconds: float) -> tuple[list[float], list[str], int]:
    """The time of each answered request, the path of each acknowledged note, and how many requests failed."""
    times, paths, failed, end = [], [], 0, time.monotonic() + seconds
    while (started := time.monotonic()) < end:
        title, writes = random.choice(titles), random.random() < 0.2
        route, body = (
            ("remember", {"text": f"{title} ({random.random()})"}) if writes else ("recall", {"query": title})
        )
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
                connection.request(
                    "POST", f"/v1/{route}", json.dumps(body), {"Authorization": f"Bearer {key}"}
                )
                response = connection.getresponse()
                answer = json.loads(response.read())
        except (OSError, http.client.HTTPException):
            time.sleep(0.2)
            continue
        failed += response.status != 200
        times.append(time.monotonic() - started)
        paths += [answer["path"]] if writes and response.status == 200 else []
    return times, paths, failed


def agree(repos: list[Path]) -> bool:
    return len({git(repo, "rev-parse", "HEAD") + git(repo, "status", "--porcelain") for repo in repos}) == 1


def main(source: Path, seconds: float) -> None:
    with scratch() as home:
        git(home, "clone", "--quiet", "--bare", str(source.resolve()), "forge.git")
        repos, ports = [home / "one", home / "two"], [free_port(), free_port()]
        for repo in repos:
            git(home, "clone", "--quiet", "forge.git", repo.name)
        cost([HIPPO, "learn"], repos[0])
        titles = git(repos[0], "log", "--no-merges", "--format=%s", "-1000").split("\n")
        key = subprocess.check_output([HIPPO, "auth", "create", "--json"])
        key, servers = json.loads(key)["key"], [start(*each) for each in zip(repos, ports, strict=True)]
        try:
            alone, paths, _ = client(ports[0], key, titles, ALONE_SECONDS)
            paths += client(ports[1], key, titles, 5)[1]
            began = time.monotonic()
            with ThreadPoolExecutor(CLIENTS) as pool:
                running = [pool.submit(client, ports[0], key, titles, seconds) for _ in range(CLIENTS)]
                time.sleep(seconds / 2)
                killed = time.monotonic()
                servers[0].kill()
                servers[0].wait()
                servers[0] = start(repos[0], ports[0])
                down = time.monotonic() - killed
            results, loaded = [each.result() for each in running], time.monotonic() - began - down
            afterwards = client(ports[0], key, titles, ALONE_SECONDS)
            alone += afterwards[0]
            paths += [path for result in (*results, afterwards) for path in result[1]]
            ended = time.monotonic()
            while not agree(repos):
                assert time.monotonic() < ended + 60, "the replicas did not converge in a minute"
                time.sleep(0.2)
            converged = time.monotonic() - ended
        finally:
            for server in servers:
                server.terminate()
                server.wait()
        times = [each for result in results for each in result[0]]
        rate, p99 = len(times) / loaded, statistics.quantiles(times, n=100)[98]
        baseline = len(alone) / sum(alone)
        print(f"one client: {baseline:.0f} a second, median {statistics.median(alone) * 1000:.0f} ms")
        print(
            f"{CLIENTS} clients: {rate:.0f} a second ({rate / baseline:.1f}x); {sum(r[2] for r in results)} errors"
        )
        print(
            f"median {statistics.median(times):.2f} s; p99 {p99:.1f} s ({p99 / statistics.median(alone):.0f}x one client's median)"
        )
        lost = [sum(not (repo / path).exists() for path in paths) for repo in repos]
        print(
            f"{len(paths)} acknowledged writes; missing from each replica: {lost}; converged after {converged:.0f} s"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 60)
