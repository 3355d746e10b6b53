"""Measure hf-syncmt beside Transformers and CTranslate2, and print the tables of docs/performance.md.

python training/benchmark.py text --data TEST_SET

`pip install ".[benchmark]"` adds CTranslate2, which is left out otherwise. Run nothing else meanwhile.
"""

import argparse

from benchmarks import corpus, decoding, memory, precision, projects, server, streaming, text, updates

PARTS = {
    "text": text,
    "decoding": decoding,
    "precision": precision,
    "memory": memory,
    "projects": projects,
    "server": server,
    "streaming": streaming,
    "training": updates,
    "corpus": corpus,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    for name, part in PARTS.items():
        part.add_options(parts.add_parser(name, help=str(part.__doc__).partition("\n")[0]))
    options = parser.parse_args()
    PARTS[options.part].run(options)


if __name__ == "__main__":
    main()
