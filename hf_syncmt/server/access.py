"""Who may call the server."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers


@dataclass(frozen=True)
class Access:
    api_key: str = ""
    public: bool = False
    """Whether the server listens on an address other than loopback."""
    host_names: frozenset[str] = frozenset()
    """The names, in lower case, under which it may be called beside `localhost` and its addresses."""

    def check_caller(self, headers: Headers) -> None:
        """Refuse what a web page could send from a user's browser: under its own name, or from its origin."""
        host, origin = headers.get("host", ""), headers.get("origin", "")
        if not self._is_own(host):
            raise HTTPException(
                400, "The Host header does not name this server. See syncmt serve --allow-host."
            )
        if origin == "null" or (origin.startswith(("http:", "https:")) and origin.partition("//")[2] != host):
            raise HTTPException(403, "Web pages may not call this server.")

    def _is_own(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name == "localhost" or name in self.host_names:
                return True
            return ipaddress.ip_address(name).is_loopback or self.public
        except ValueError:
            return False

    def check_key(self, key: object) -> None:
        """Refuse a request without the right key, if the server has one."""
        offered = key.encode() if isinstance(key, str) else b""
        if self.api_key and not hmac.compare_digest(offered, self.api_key.encode()):
            raise HTTPException(403, "The API key is missing or wrong.")
