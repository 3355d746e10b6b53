"""Speed and BLEU of one pretrained model on real sentences, in all three systems."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from compare_pretrained import (
    Output,
    Task,
    add_task_options,
    load_original,
    make_task,
    run_ours,
    run_transformers,
)

from hf_syncmt.convert.pretrained import convert_pretrained
from hf_syncmt.convert.saving import read_texts
from hf_syncmt.evaluation.metrics import score
from hf_syncmt.inference.hardware import has_fast_bf16
from hf_syncmt.model.pipeline import SentencePipeline

System = tuple[str, Callable[[list[str]], Output], Any]  # A name, how to run it, and its tokenizer.


def add_options(parser: argparse.ArgumentParser) -> None:
    add_task_options(parser)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[16, 64], help="tried for the peers")


def run_ctranslate2(
    task: Task, translator: Any, tokenizer: Any, batch_size: int, sentences: list[str]
) -> Output:
    in_decoder = task.config.tag_position == "decoder"
    pieces = tokenizer.convert_ids_to_tokens
    tags = [task.config.tag(code) for code in task.targets for _ in sentences]
    sources = tokenizer(sentences)["input_ids"] * len(task.targets)
    results = translator.translate_batch(
        [pieces(ids if in_decoder else tag + ids) for tag, ids in zip(tags, sources, strict=True)],
        [pieces(tag[1:]) for tag in tags] if in_decoder else None,
        beam_size=task.search["num_beams"],
        max_decoding_length=task.search["max_new_tokens"],
        max_batch_size=batch_size,
    )
    rows = iter(tokenizer.convert_tokens_to_ids(result.hypotheses[0][in_decoder:]) for result in results)
    return {code: [next(rows) for _ in sentences] for code in task.targets}


def peers(task: Task, options: argparse.Namespace) -> Iterator[System]:
    import ctranslate2

    fast = has_fast_bf16(torch.device(options.device))
    model, tokenizer = load_original(task, torch.bfloat16 if fast else torch.float32, options.device)
    for size in options.batch_sizes:
        name = f"Transformers, {'bf16' if fast else 'fp32'}, batches of {size}"
        yield name, partial(run_transformers, task, model, tokenizer, size), tokenizer
    tokenizer.src_lang = task.source
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(task.name).convert(
            folder, quantization="int8", force=True
        )
        workers = torch.get_num_threads()
        translator = ctranslate2.Translator(folder, options.device, inter_threads=workers, intra_threads=1)
    for size in options.batch_sizes:
        name = f"CTranslate2, int8, {workers} workers, batches of {size}"
        yield name, partial(run_ctranslate2, task, translator, tokenizer, size), tokenizer


def ours(task: Task, whole: tuple[Any, Any], options: argparse.Namespace) -> Iterator[System]:
    languages = [task.source, *task.targets]
    trimmed = convert_pretrained(task.name, languages, read_texts([options.corpus], languages))
    for name, (model, tokenizer), precision in [
        ("fp32", whole, "fp32"),
        ("default", whole, "auto"),
        (f"default, trimmed to {trimmed[0].config.target_vocab_size:,} tokens", trimmed, "auto"),
    ]:
        pipeline = SentencePipeline(model, tokenizer, precision=precision, device=options.device)
        yield f"hf-syncmt, {name}", partial(run_ours, task, pipeline), tokenizer


def run(options: argparse.Namespace) -> None:
    converted = convert_pretrained(options.model)
    task = make_task(converted[0].config, options)
    columns = ["System", "Tokens/s", *(f"BLEU {code}" for code in task.references)]
    print(f"| {' | '.join(columns)} |\n|---{'|--:' * len(columns[1:])}|")
    for systems in (ours(task, converted, options), peers(task, options)):
        for name, translate, tokenizer in systems:
            translate(task.sentences[:2])  # Warms up.
            start = time.perf_counter()
            output = translate(task.sentences)
            seconds = time.perf_counter() - start
            cells = [name, f"{sum(len(ids) + 1 for rows in output.values() for ids in rows) / seconds:,.0f}"]
            for code, references in task.references.items():
                texts = [tokenizer.decode(ids, skip_special_tokens=True) for ids in output[code]]
                cells.append(f"{score(texts, references, code).bleu:.1f}")
            print(f"| {' | '.join(cells)} |", flush=True)
