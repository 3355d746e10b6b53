"""Throughput, latency and memory of `syncmt serve`, for one client and for many at once."""

import argparse
import asyncio
import itertools
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from urllib.request import urlopen

import psutil

from benchmarks.measuring import private_bytes
from hf_syncmt import STARTER, load_corpus


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=STARTER)
    parser.add_argument("--data", required=True, help="a corpus whose training sources are translated")
    parser.add_argument("--requests", type=int, default=500, help="for one client")
    parser.add_argument("--soak", type=int, default=10_000, help="requests for the many clients")
    parser.add_argument("--clients", type=int, default=16)


def run(options: argparse.Namespace) -> None:
    corpus = load_corpus(options.data)
    sources = sorted({text for text in corpus.splits["train"][corpus.source] if text})
    random.Random(0).shuffle(sources)
    command = [sys.executable, "-m", "hf_syncmt", "serve", "--port", "0", "--model", str(options.model)]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Listening")).split()[-1]
            with urlopen(f"{url}/languages") as answer:
                targets = next(each["targets"] for each in json.load(answer) if each["code"] == corpus.source)
            # As from translators at work: each request has another string, and any one language.
            pick = random.Random(0).choice
            bodies = (
                {"q": q, "source": corpus.source, "target": pick(targets)} for q in itertools.cycle(sources)
            )
            print("| Clients | Requests | A second | Median | 99th percentile | Private memory after |")
            print("|--:|--:|--:|--:|--:|--:|")
            for clients, count in [(1, options.requests), *[(options.clients, options.soak // 4)] * 4]:
                start = time.perf_counter()
                seconds = asyncio.run(ask(url, itertools.islice(bodies, count), clients))
                rate, cuts = count / (time.perf_counter() - start), statistics.quantiles(seconds, n=100)
                times = f"{cuts[49] * 1e3:.0f} ms | {cuts[98] * 1e3:.0f} ms"
                memory = f"{private_bytes(server) / 1e6:,.0f} MB"
                print(f"| {clients} | {count:,} | {rate:.0f} | {times} | {memory} |", flush=True)
        finally:
            server.terminate()


async def ask(url: str, bodies: Iterator[dict[str, str]], clients: int) -> list[float]:
    """Each request's seconds. The clients are bare sockets, which leave the cores to the server."""
    host, _, port = url.removeprefix("http://").partition(":")
    seconds = []

    async def client() -> None:
        reader, writer = await asyncio.open_connection(host, port)
        for body in map(json.dumps, bodies):
            start = time.perf_counter()
            head = f"POST /translate HTTP/1.1\r\nHost: {host}\r\nContent-Length: {len(body)}\r\n"
            writer.write(f"{head}Content-Type: application/json\r\n\r\n{body}".encode())
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            answer = await reader.readexactly(int(head.partition("content-length:")[2].split()[0]))
            if not head.startswith("HTTP/1.1 200"):
                raise RuntimeError(answer.decode())
            seconds.append(time.perf_counter() - start)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return seconds
