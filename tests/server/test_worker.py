"""Batches, faults, a full queue, and starting and stopping."""

import os
import re
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from hf_syncmt.model.errors import SyncMTError
from hf_syncmt.server.listener import Listener
from hf_syncmt.server.service import Service
from tests.server.conftest import Running, make_translator


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Held:
    """Holds a server's batches until they are released, and notes their sizes."""

    def __init__(self, server, monkeypatch):
        self.server, self.sizes, self.release = server, [], threading.Event()
        self.clients = ThreadPoolExecutor(8)
        translate = server.service.translator.translate

        def held(requests):
            self.sizes.append(len(requests))
            assert self.release.wait(60)
            for request in requests:
                if fault := {"Refuse": SyncMTError, "Crash": RuntimeError}.get(request.text.split()[0]):
                    raise fault(request.text)
            return translate(requests)

        monkeypatch.setattr(server.service.translator, "translate", held)

    def send(self, *calls):
        """The first call starts a batch, and the others wait behind it."""
        answers = []
        for text, target in calls:
            answers.append(self.clients.submit(self.server.ask, "/translate", {"q": text, "target": target}))
            wait_until(lambda: self.sizes and len(self.server.service.worker.waiting) == len(answers) - 1)
        return answers


def test_waiting_requests_share_a_batch_and_get_what_they_would_alone(server, expected, monkeypatch):
    calls = [("Open", "de"), ("Close the %s window.", "fr"), ("Open", "ja"), ("Print", "de"), ("Open", "de")]
    held = Held(server, monkeypatch)
    answers = held.send(*calls)
    held.release.set()
    assert [answer.result()[1]["translatedText"] for answer in answers] == [expected(*call) for call in calls]
    assert held.sizes == [1, 4]


def test_a_failing_request_fails_alone_and_its_text_is_not_logged(server, expected, monkeypatch, caplog):
    held = Held(server, monkeypatch)
    answers = held.send(*((text, "de") for text in ["Open", "Crash private", "Close", "Refuse it", "Print"]))
    held.release.set()
    assert [answer.result()[0] for answer in answers] == [200, 500, 200, 400, 200]
    assert answers[2].result()[1]["translatedText"] == expected("Close", "de")
    assert "RuntimeError" in caplog.text
    assert "private" not in caplog.text


def test_a_full_queue_refuses_at_once_and_recovers(server, monkeypatch):
    monkeypatch.setattr("hf_syncmt.server.worker.MAX_QUEUE_CALLS", 2)
    held = Held(server, monkeypatch)
    answers = held.send(*[("Open", "de")] * 3)
    assert server.ask("/translate", {"q": "Open", "target": "de"})[0] == 429
    assert server.ask("/health")[0] == 200
    held.release.set()
    assert [answer.result()[0] for answer in answers] == [200] * 3
    assert server.ask("/translate", {"q": "Open", "target": "de"})[0] == 200


@pytest.fixture
def signals_restored():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_sigterm_lets_accepted_requests_finish(monkeypatch, signals_restored):
    listener, service = Listener("127.0.0.1", 0), Service(make_translator())

    def client():
        held = Held(Running(listener, service), monkeypatch)
        try:
            answers = held.send(("Open", "de"), ("Close", "fr"))
        finally:
            os.kill(os.getpid(), signal.SIGTERM)
        wait_until(lambda: listener.socket.fileno() < 0)
        held.release.set()
        return [answer.result()[0] for answer in answers]

    with ThreadPoolExecutor(1) as thread:
        outcome = []
        listener.run(service, lambda: outcome.append(thread.submit(client)))
    assert outcome[0].result() == [200, 200]


def test_the_command_starts_with_its_options(syncmt, monkeypatch, signals_restored):
    monkeypatch.setattr("uvicorn.Server.run", Mock())
    arguments = [
        "serve",
        "--port",
        0,
        "--model",
        Path(__file__).parents[1] / "model/format_1",
        "--precision",
        "fp32",
    ]
    outcome = syncmt(*arguments, "--beams", 2)
    assert outcome.code == 0
    assert re.fullmatch(r"Listening on http://127\.0\.0\.1:\d+\n", outcome.err)
    for wrong, message in [(["--partner", "any"], "partner"), (["--glossary", "absent.csv"], "absent.csv")]:
        outcome = syncmt(*arguments, *wrong)
        assert (outcome.code, message in outcome.err) == (1, True)


def test_a_port_in_use_is_reported(syncmt):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Address already in use" in syncmt("serve", "--port", taken.getsockname()[1]).err


@pytest.mark.parametrize("options", [["--host", "0.0.0.0"], ["--allow-host", "mt", "--api-key", " "]])
def test_a_server_that_others_could_reach_needs_a_key(syncmt, monkeypatch, options):
    monkeypatch.delenv("SYNCMT_API_KEY", raising=False)
    monkeypatch.setattr("socket.create_server", Mock(side_effect=AssertionError))
    outcome = syncmt("serve", "--port", 0, *options)
    assert (outcome.code, "needs an API key" in outcome.err) == (1, True)
