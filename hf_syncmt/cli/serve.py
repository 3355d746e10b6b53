"""`syncmt serve`: translations over HTTP."""

from importlib.util import find_spec
from typing import Annotated

import typer

from hf_syncmt.cli import options
from hf_syncmt.cli.console import err
from hf_syncmt.memory import open_memory
from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.text.syntax import read_syntax


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 5000,
    api_key: Annotated[
        str | None,
        typer.Option(
            envvar="SYNCMT_API_KEY",
            metavar="KEY",
            help="The key that clients must send. Prefer the variable: other users can see a command line.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host name under which clients call the server. Repeatable."),
    ] = None,
    model: options.Model = None,
    memory: options.Memory = None,
    glossary: options.Glossary = None,
    protect: options.Protect = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    beams: options.Beams = None,
    length_penalty: options.LengthPenalty = None,
    partner: options.Partner = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    threads: options.Threads = None,
    batch_size: options.BatchSize = None,
) -> None:
    """Answer Weblate, CAT tools and other clients of LibreTranslate's API."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise SyncMTError(
            "The server needs more packages. Install them with: pip install 'hf-syncmt[server]'"
        )
    from hf_syncmt.server.listener import Listener
    from hf_syncmt.server.service import Service

    syntax, approved = read_syntax(protect, keep), open_memory(memory, encoding)
    listener = Listener(host, port, api_key or "", allow_host or ())
    with listener.socket:
        search = options.search_options(beams, length_penalty, partner, batch_size)
        translator = options.open_translator(model, device, precision, threads, **search)
        service = Service(translator, glossary, approved, syntax, encoding)
        listener.run(service, lambda: err.print(f"Listening on {listener.url}"))
