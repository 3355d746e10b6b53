"""A real server on a free loopback port, in a thread of this process."""

import http.client
import json
import threading
from contextlib import ExitStack

import pytest

from hf_syncmt.server.listener import Listener
from hf_syncmt.server.service import Service
from hf_syncmt.translation.request import Request
from hf_syncmt.translation.translator import Translator
from tests.tiny import tiny_model, tiny_tokenizer


class Running:
    def __init__(self, listener, service):
        self.url, self.service = listener.url, service

    def connect(self):
        return http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=60)

    def ask(self, path, body=None, **headers):
        """The status and JSON of the answer. A dict is sent as JSON."""
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content_Type": "application/json"} | headers
        connection = self.connect()
        names = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, names)
        answer = connection.getresponse()
        assert not answer.getheader("access-control-allow-origin")
        parsed = json.load(answer)
        connection.close()
        return answer.status, parsed


def make_translator(**settings):
    return Translator(tiny_model(**settings), tiny_tokenizer(), num_beams=2, max_new_tokens=6)


@pytest.fixture(scope="module")
def start():
    """`start(api_key, host_names, model settings, the service's arguments)` gives a running server."""
    with ExitStack() as cleanup, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")

        def start(api_key="", host_names=(), model=None, **arguments):
            listener = Listener("127.0.0.1", 0, api_key, host_names)
            service = Service(make_translator(**model or {}), **arguments)
            server = listener.server(service)
            thread = threading.Thread(target=server.run, args=([listener.socket],))
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(setattr, server, "should_exit", True)
            return Running(listener, service)

        yield start


@pytest.fixture(scope="module")
def server(start):
    return start()


@pytest.fixture(scope="module")
def expected():
    """What the same model gives for one text, asked directly."""
    translator = make_translator()

    def translate(text, target, **given):
        return translator.translate([Request(text, "en", (target,), given)])[0][target].text

    return translate
