"""A model on loopback that plays a script and keeps every request."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from .protocols import BY_PATH_ENDING, Turn

PLAIN = Turn(text="Understood.")


@dataclass(frozen=True)
class Request:
    body: str
    after_script: bool
    headers: str


class Model(ThreadingHTTPServer):
    def __init__(self, script: list[Turn], folder: Path, otherwise: Callable[[str], Turn]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.unplayed = list(script)
        self.requests: list[Request] = []
        self._folder, self._otherwise = folder, otherwise
        self._lock = threading.Lock()

    def answer(self, body: dict, headers: str) -> Turn:
        # dsh sends its whole log beside the prompt. Text found only there has not reached the model.
        text = json.dumps({key: body[key] for key in body if key != "dsh_session_log"}, indent=1)
        with self._lock:
            self.requests.append(Request(text, after_script=not self.unplayed, headers=headers))
            (self._folder / f"{len(self.requests):02}.json").write_text(text)
            # Requests for a title come between the agent's own, and offer no tools.
            return self.unplayed.pop(0) if self.unplayed and body.get("tools") else self._otherwise(text)


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_HEAD(self) -> None:
        """Ollama's client first asks whether its server is up."""
        self._send("", "text/plain")

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        if path == "/api/show":
            self._send(json.dumps({"capabilities": ["completion", "thinking", "vision"]}), "application/json")
            return
        protocol = next((each for ending, each in BY_PATH_ENDING.items() if path.endswith(ending)), None)
        if not protocol:
            self.send_error(404)
            return
        body = json.loads(raw)
        turn = self.server.answer(body, str(self.headers))
        self._send("".join(protocol(turn, body.get("model", ""))), "text/event-stream")

    def _send(self, text: str, content_type: str) -> None:
        data = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """The default would print between the rows of the table."""


@contextmanager
def serving(
    script: list[Turn], folder: Path, otherwise: Callable[[str], Turn] = lambda body: PLAIN
) -> Iterator[Model]:
    """`otherwise` answers the requests that the script does not."""
    folder.mkdir()
    with Model(script, folder, otherwise) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
