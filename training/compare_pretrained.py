"""Does a converted model write what Transformers writes with the original?

python training/compare_pretrained.py --model google-t5/t5-small --data CORPUS --to de,fr,ro
"""

import argparse
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from hf_syncmt.convert.pretrained import convert_pretrained
from hf_syncmt.corpus.loading import load_test_set
from hf_syncmt.languages import matching_languages, resolve_language
from hf_syncmt.model.batching import SourceRow, search_in_batches
from hf_syncmt.model.pipeline import SentencePipeline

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
    rows = [SourceRow(ids, task.targets) for ids in sources]
    found = search_in_batches(pipeline.engine, rows, **task.search)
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


def add_task_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument(
        "--data", dest="corpus", required=True, help="a corpus whose test split is translated"
    )
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", help="de,fr; by default, the corpus's languages")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--beams", type=int, default=4)
    parser.add_argument("--max-new-tokens", type=int, default=128)
    parser.add_argument("--device", default="cpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_task_options(parser)
    options = parser.parse_args()
    ours = convert_pretrained(options.model)
    print_agreement(make_task(ours[0].config, options), ours, options.device)


if __name__ == "__main__":
    main()
