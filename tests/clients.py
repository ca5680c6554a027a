"""Clients of hippo: the MCP SDK's own, and plain HTTP to a real server."""

import http.client
import json
import os
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal
from mcp import Client

from tests.sandbox import HIPPO


class Tools:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def listed(self):
        return self._portal.call(self._client.list_tools).tools

    def _call(self, name, arguments):
        return self._portal.call(self._client.call_tool, f"hippo_{name}", arguments)

    def __call__(self, name, **arguments):
        result = self._call(name, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, name, **arguments):
        result = self._call(name, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextmanager
def connected(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Tools(portal, client)


class Server:
    def __init__(self, clone, *options, **env):
        command = [HIPPO, "serve", "--port", "0", "--json", *map(str, options)]
        self.process = subprocess.Popen(
            command, cwd=clone.root, env={**os.environ, **env}, stdout=subprocess.PIPE
        )

    def __enter__(self):
        said = json.loads(self.process.stdout.readline())
        self.url = said["url"]
        self.keys = {each["name"]: Path(each["key_file"]).read_text() for each in said["projects"]}
        self.key = next(iter(self.keys.values()))
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def request(self, path, body=None, key=None, method="POST", certificate=None, **headers):
        """Returns the status and the JSON. With no `key` it is the member's, and with "" there is none."""
        place, key = urlsplit(self.url), self.key if key is None else key
        if certificate:
            context = ssl.create_default_context(cafile=certificate)
            connection = http.client.HTTPSConnection("localhost", place.port, context=context, timeout=60)
        else:
            connection = http.client.HTTPConnection(place.hostname, place.port, timeout=60)
        sent = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        sent |= {"Authorization": f"Bearer {key}"} if key else {}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, sent)
        response = connection.getresponse()
        self.headers, answer = response.headers, json.loads(response.read())
        connection.close()
        return response.status, answer

    def both(self, name, arguments, **options):
        """Calls a route and its tool. Returns the route's status, and all that either said."""
        status, answer = self.request(f"/v1/{name}", arguments, **options)
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": f"hippo_{name}", "arguments": arguments},
        }
        mcp_status, reply = self.request("/mcp", call, **options)
        assert (mcp_status != 200 or bool(reply["result"].get("isError"))) == (status != 200), (
            name,
            answer,
            reply,
        )
        return status, json.dumps([answer, reply])
