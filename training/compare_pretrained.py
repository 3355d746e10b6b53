"""Compare a converted model with Transformers' own: is the output the same, and how fast is each?

python training/compare_pretrained.py google-t5/t5-small CORPUS --to de,fr,ro --part agreement
python training/compare_pretrained.py google-t5/t5-small CORPUS --to de,fr --part speed
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from hf_syncmt.convert.pretrained import convert_pretrained
from hf_syncmt.convert.saving import read_texts
from hf_syncmt.corpus.loading import load_test_set
from hf_syncmt.evaluation.metrics import score
from hf_syncmt.model.pipeline import SentencePipeline
from hf_syncmt.text.languages import matching_languages, resolve_language

Output = dict[str, list[list[int]]]  # For each language, each sentence's ids, without tag, EOS or padding.


@dataclass
class Task:
    name: str
    config: Any  # Of the converted model.
    source: str
    targets: list[str]
    sentences: list[str]
    references: dict[str, list[str | None]]
    search: dict[str, Any]


def run_transformers(task: Task, model: Any, tokenizer: Any, batch_size: int, sentences: list[str]) -> Output:
    """One search for each language, in batches of similar length."""
    config, output = task.config, {}
    in_decoder = config.tag_position == "decoder"
    if in_decoder:
        tokenizer.src_lang = task.source
    sources = tokenizer(sentences)["input_ids"]
    order = sorted(range(len(sources)), key=lambda n: -len(sources[n]))
    for code in task.targets:
        tag = config.tag(code)
        found: dict[int, list[int]] = {}
        prefix, forced = ([], {"forced_bos_token_id": tag[1]}) if in_decoder else (tag, {})
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            batch = tokenizer.pad({"input_ids": [prefix + sources[n] for n in rows]}, return_tensors="pt")
            sequences = model.generate(**batch.to(model.device), **forced, **task.search)
            found.update(zip(rows, sequences[:, 1 + in_decoder :].tolist(), strict=True))
        ends = (config.eos_token_id, config.pad_token_id)
        output[code] = [[token for token in found[n] if token not in ends] for n in sorted(found)]
    return output


def run_ours(task: Task, pipeline: SentencePipeline, sentences: list[str]) -> Output:
    sources = pipeline.tokenizer(sentences, src_lang=task.source)["input_ids"]
    found = pipeline.search(sources, task.targets, **task.search)
    return {code: [row[code].ids for row in found] for code in task.targets}


def load_original(task: Task, dtype: torch.dtype, device: str) -> tuple[Any, Any]:
    model = AutoModelForSeq2SeqLM.from_pretrained(task.name, dtype=dtype).to(device).eval()
    return model, AutoTokenizer.from_pretrained(task.name)


def print_agreement(task: Task, ours: tuple[Any, Any], device: str) -> None:
    expected = run_transformers(task, *load_original(task, torch.float32, device), 32, task.sentences)
    pipeline = SentencePipeline(*ours, device=device, precision="fp32")
    found = run_ours(task, pipeline, task.sentences)
    print("| Language | Same ids as Transformers in fp32 |\n|---|---|")
    for code in task.targets:
        same = sum(a == b for a, b in zip(found[code], expected[code], strict=True))
        print(f"| {code} | {same} of {len(task.sentences)} ({same / len(task.sentences):.1%}) |")


def systems(
    task: Task, ours: tuple[Any, Any], options: argparse.Namespace
) -> Iterator[tuple[str, Callable[[list[str]], Output], Any]]:
    """Each system's name, how to run it, and its tokenizer."""
    for label, dtype in [("fp32", torch.float32), ("bf16", torch.bfloat16)]:
        model, tokenizer = load_original(task, dtype, options.device)
        for size in options.batch_sizes:
            run = partial(run_transformers, task, model, tokenizer, size)
            yield f"Transformers, {label}, batches of {size}", run, tokenizer
    languages = [task.source, *task.targets]
    variants = {
        "Ours": lambda: ours,
        "Ours, trimmed by script": lambda: convert_pretrained(task.name, languages),
        "Ours, trimmed by data": lambda: convert_pretrained(
            task.name, languages, read_texts([options.corpus], languages)
        ),
    }
    for label, convert in variants.items():
        model, tokenizer = convert()
        pipeline = SentencePipeline(model, tokenizer, precision=options.precision, device=options.device)
        label += f", {options.precision}, vocabulary of {model.config.target_vocab_size:,}"
        yield label, partial(run_ours, task, pipeline), tokenizer


def print_speed(task: Task, ours: tuple[Any, Any], options: argparse.Namespace) -> None:
    columns = ["System", "Seconds", "Tokens/s", *(f"BLEU {code}" for code in task.references)]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for label, run, tokenizer in systems(task, ours, options):
        run(task.sentences[:2])  # Warms up.
        start = time.perf_counter()
        output = run(task.sentences)
        seconds = time.perf_counter() - start
        tokens = sum(len(ids) + 1 for rows in output.values() for ids in rows)
        cells = [label, f"{seconds:.1f}", f"{tokens / seconds:,.0f}"]
        for code, references in task.references.items():
            texts = [tokenizer.decode(ids, skip_special_tokens=True) for ids in output[code]]
            cells.append(f"{score(texts, references, code).bleu:.1f}")
        print(f"| {' | '.join(cells)} |", flush=True)


def make_task(config: Any, options: argparse.Namespace) -> Task:
    corpus = load_test_set([options.corpus], source=options.source)
    (split,) = corpus.splits.values()
    rows = [row for row in split if row[corpus.source]][: options.sentences]
    source = resolve_language(corpus.source, config.source_languages)
    wanted = options.to.split(",") if options.to else [c for c in corpus.languages if c != corpus.source]
    targets = [resolve_language(code, config.codes) for code in wanted]
    references = {
        code: [row[columns[0]] for row in rows]
        for code in targets
        if (columns := matching_languages(code, tuple(corpus.languages)))
    }
    search = {"num_beams": options.beams, "max_new_tokens": options.max_new_tokens}
    search |= {"early_stopping": True, "length_penalty": 1.0} if options.beams > 1 else {}
    return Task(
        options.model, config, source, targets, [row[corpus.source] for row in rows], references, search
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", help="Its test split is translated; its other splits trim the vocabulary.")
    parser.add_argument("--part", choices=["agreement", "speed", "both"], default="both")
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", help="de,fr; by default, the corpus's languages")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--beams", type=int, default=4)
    parser.add_argument("--max-new-tokens", type=int, default=128)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[16, 32, 64], help="for Transformers")
    parser.add_argument("--precision", default="auto", help="for ours")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    ours = convert_pretrained(options.model)
    task = make_task(ours[0].config, options)
    print(f"{task.name}: {len(task.sentences)} sentences, {task.search}, {torch.get_num_threads()} threads")
    if options.part != "speed":
        print_agreement(task, ours, options.device)
    if options.part != "agreement":
        print_speed(task, ours, options)


if __name__ == "__main__":
    main()
