"""Reading a request's fields, which LibreTranslate's clients send as JSON, as a form or in the address."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from pydantic_core import from_json
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

MAX_BODY_BYTES = 2**20
BODY_SECONDS = 30  # A client that stalls must not keep the server from stopping.
MAX_FIELDS = 2000


async def read_fields(request: Request) -> dict[str, Any]:
    """The fields by name. One that a form repeats becomes a list."""
    body = await _read_body(request)
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        fields = _grouped(_form_pairs(request.scope["query_string"]))
        if kind == "multipart/form-data":
            parser = MultiPartParser(request.headers, _once(body), max_files=0, max_fields=MAX_FIELDS)
            return fields | _grouped((await parser.parse()).multi_items())
        if not kind.endswith("json") and not body.startswith(b"{"):  # `curl -d` calls JSON a form.
            return fields | _grouped(_form_pairs(body))
        parsed = from_json(body.decode("utf-8-sig"))
    except (ValueError, MultiPartException) as error:
        raise HTTPException(400, f"The request is not valid JSON or form data in UTF-8: {error}") from error
    if not isinstance(parsed, dict):
        raise HTTPException(400, "The request's JSON must be an object.")
    return fields | parsed


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"A request's body may have at most {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(
            408, f"The request's body did not arrive within {BODY_SECONDS} seconds."
        ) from None
    return bytes(body)


def _form_pairs(data: bytes) -> list[tuple[str, str]]:
    # Not Starlette's parser, which reads the unescaped UTF-8 that curl sends as Latin-1.
    return parse_qsl(data.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)


def _grouped(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}


async def _once(body: bytes) -> AsyncGenerator[bytes, None]:
    yield body
