"""Implements `hippo serve`: checks the options, binds the port, writes the member keys and runs."""

import signal
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import anyio
import uvicorn

from hippo import files
from hippo.errors import HippoError, describe_error
from hippo.git import runner, worktree
from hippo.notes.format.note import new_id
from hippo.private_files import KEY_FILE, ignore_private_files
from hippo.server import replica
from hippo.server.authentication import Authenticator, ServedProject, is_loopback
from hippo.server.calls import Calls
from hippo.server.format import keys
from hippo.server.routes import Application
from hippo.server.sync_thread import Replicas
from hippo.setup import ensure_set_up
from hippo.store import Access, Store

_LAST_SYNC_SECONDS = 30


class ServerOptions(NamedTuple):
    """Holds the options of `hippo serve`."""

    repositories: Sequence[str]
    """Each is a folder, or NAME=folder."""
    host: str
    port: int
    shared: bool
    sync: str | None
    tls_cert: str | None
    tls_key: str | None
    allow_cleartext: bool
    allow_hosts: Sequence[str]


@dataclass(frozen=True)
class Served:
    """Names a served project and the file that holds its member key."""

    name: str
    key_file: str


@dataclass(frozen=True)
class Serving:
    """Describes a server that is ready for requests."""

    url: str
    projects: tuple[Served, ...]
    warnings: tuple[str, ...]


def _stores(options: ServerOptions, home: Path) -> dict[str, Store]:
    if len(options.repositories) > 1 and not options.shared:
        raise HippoError("only a shared server has several repositories", "add --shared")
    stores: dict[str, Store] = {}
    for typed in options.repositories or ["."]:
        name, _, folder = (
            ("", "", typed) if Path(typed).exists() or "=" not in typed else typed.partition("=")
        )
        anywhere = not (options.repositories or options.shared or options.sync)
        store = Store(Path(folder).expanduser().absolute(), home, Access(anywhere=anywhere))
        if stores.setdefault(name or store.project, store) is not store:
            raise HippoError(
                f"two repositories are called {name or store.project}", "name each as NAME=FOLDER"
            )
    return stores


def _require_private_key_file(store: Store) -> None:
    """Make sure that git cannot commit the member key, since the key opens the user's transcripts."""
    repo = store.repo
    if (repo.root / KEY_FILE).is_symlink() or runner.run(repo, "ls-files", "--", KEY_FILE):
        raise HippoError(f"{KEY_FILE} is tracked by git, or is a link", f"remove it with `git rm {KEY_FILE}`")
    ignore_private_files(store)
    if not worktree.is_ignored(repo, KEY_FILE):
        raise HippoError(f"a .gitignore rule would let {KEY_FILE} be committed", "remove that rule")


def _listening(options: ServerOptions) -> socket.socket:
    """Bind the port. An address that is not loopback needs TLS or `--allow-cleartext`."""
    if not (is_loopback(options.host) or options.tls_cert or options.allow_cleartext):
        raise HippoError(
            f"{options.host} is not loopback, so keys would cross the network in the clear",
            "give --tls-cert and --tls-key, or --allow-cleartext behind a proxy that has TLS",
        )
    try:
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family, backlog=1024)
    except OSError as error:
        raise HippoError(
            f"cannot listen on {options.host}:{options.port}: {describe_error(error)}",
            "stop what has that port, or give --port",
        ) from None
    # Otherwise a body waits for the client to acknowledge its headers: 40 ms on a connection that is kept open.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _configured(application: Application, options: ServerOptions) -> uvicorn.Config:
    settings = uvicorn.Config(
        application,
        ssl_certfile=options.tls_cert,
        ssl_keyfile=options.tls_key,
        lifespan="off",
        ws="none",
        # A header must never make a caller look local.
        proxy_headers=False,
        server_header=False,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=10,
    )
    try:
        settings.load()
    except (ssl.SSLError, OSError) as error:
        raise HippoError(
            f"the certificate or its key does not load: {error}", "give two PEM files that belong together"
        ) from None
    return settings


def _remove_key(path: Path, key: str) -> None:
    """Delete the member key's file, unless a later server has written its own key there."""
    with suppress(OSError):
        if path.read_bytes() == key.encode():
            path.unlink()


def serve(options: ServerOptions, home: Path, ready: Callable[[Serving], None]) -> None:
    """Serve HTTP until SIGINT or SIGTERM, calling `ready` once the port is bound and the keys are written."""
    if options.tls_key and not options.tls_cert:
        raise HippoError("--tls-key needs --tls-cert", "give both")
    stores = _stores(options, home)
    projects = [ServedProject(name, store.cwd, keys.new_token(new_id())) for name, store in stores.items()]
    replicas = Replicas([project.folder for project in projects], home, options.sync or "")
    authenticator = Authenticator(
        next(iter(stores.values())), projects, [options.host, *options.allow_hosts], shared=options.shared
    )
    application = Application(authenticator, Calls(home, shared=options.shared, replicas=replicas))
    server, warnings = uvicorn.Server(_configured(application, options)), []
    with _listening(options) as listener, ExitStack() as cleanup:
        for store in stores.values():
            if options.sync is not None:
                replica.prepare(store, options.sync)
            warnings += ensure_set_up(store)
            _require_private_key_file(store)
            if store.path(KEY_FILE).exists():
                warnings.append(
                    f"{KEY_FILE} was there already; if another server is running here, that no longer opens it"
                )
        # The keys are written last, so that a failed start leaves a running server's key alone.
        for project in projects:
            path = stores[project.name].path(KEY_FILE)
            files.write_bytes(path, project.member_key.encode(), private=True)
            cleanup.callback(_remove_key, path, project.member_key)
        if options.sync is not None:
            replicas.start()
            cleanup.callback(replicas.finish, _LAST_SYNC_SECONDS)
        # uvicorn raises the signal again once it has stopped, which would skip all that is left to do.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        host = f"[{options.host}]" if ":" in options.host else options.host
        url = f"{'https' if options.tls_cert else 'http'}://{host}:{listener.getsockname()[1]}"
        ready(
            Serving(
                url, tuple(Served(name, str(s.path(KEY_FILE))) for name, s in stores.items()), tuple(warnings)
            )
        )

        async def run() -> None:
            async with application.running():
                await server.serve([listener])

        anyio.run(run)
