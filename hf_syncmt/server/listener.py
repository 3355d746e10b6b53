"""Opening the port, and answering on it until the process is told to stop."""

import asyncio
import ipaddress
import os
import signal
import socket
from collections.abc import Callable, Iterable

import uvicorn

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.server.access import Access
from hf_syncmt.server.app import create_app
from hf_syncmt.server.service import Service

MAX_CONNECTIONS = 1024


class Listener:
    """Takes the port at once, so that a wrong address is reported before the model has been loaded."""

    def __init__(self, host: str, port: int, api_key: str = "", host_names: Iterable[str] = ()) -> None:
        names = frozenset(map(str.lower, host_names))
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            public = not ipaddress.ip_address(address[0]).is_loopback
            if (public or names) and not api_key.strip():
                raise SyncMTError("A server that others can reach needs an API key. Set SYNCMT_API_KEY.")
            self.socket = socket.create_server(address, family=family)
        except OSError as error:
            reason = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
            raise SyncMTError(f"Cannot listen on {host}, port {port}: {reason}.") from error
        # Without this, an answer's body waits 40 ms for the acknowledgement of its header.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.access = Access(api_key.strip(), public, names | {host.lower()})
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.socket.getsockname()[1]}"

    def server(self, service: Service) -> uvicorn.Server:
        """A server for `service`, to be run on `self.socket`."""
        # An address can hold a user's text, so there is no access log.
        config = uvicorn.Config(
            create_app(service, self.access),
            access_log=False,
            log_level="warning",
            lifespan="off",
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
        )
        return uvicorn.Server(config)

    def run(self, service: Service, when_ready: Callable[[], None]) -> None:
        """Answer requests. On SIGTERM or Ctrl-C, finish those that were accepted, and return."""
        asyncio.run(service.warm_up())
        server = self.server(service)
        # uvicorn raises the signal again when it has finished, which would otherwise look like a crash.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        when_ready()
        server.run([self.socket])
