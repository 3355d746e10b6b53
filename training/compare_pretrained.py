"""Does a converted model write what Transformers writes with the original?

python training/compare_pretrained.py --model google-t5/t5-small --data CORPUS --to de,fr,ro
"""

import argparse
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from hf_syncmt.convert.pretrained import convert_pretrained
from hf_syncmt.corpus.loading import load_test_set
from hf_syncmt.languages import resolve_language
from hf_syncmt.model.batching import SourceRow, search_in_batches

Output = dict[str, list[list[int]]]  # For each language, each sentence's ids, without tag, EOS or padding.
BATCH_SIZE = 32


def run_transformers(
    options: argparse.Namespace, config: Any, source: str, targets: list[str], sentences: list[str]
) -> Output:
    """One search for each language, in batches of similar length. `config` is the converted model's."""
    model = AutoModelForSeq2SeqLM.from_pretrained(options.model, dtype=torch.float32).to(options.device)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    in_decoder = config.tag_position == "decoder"
    if in_decoder:
        tokenizer.src_lang = source
    sources = tokenizer(sentences)["input_ids"]
    order = sorted(range(len(sources)), key=lambda n: -len(sources[n]))
    output = {}
    for code in targets:
        tag = config.tag(code)
        found: dict[int, list[int]] = {}
        prefix, forced = ([], {"forced_bos_token_id": tag[1]}) if in_decoder else (tag, {})
        for start in range(0, len(order), BATCH_SIZE):
            rows = order[start : start + BATCH_SIZE]
            batch = tokenizer.pad({"input_ids": [prefix + sources[n] for n in rows]}, return_tensors="pt")
            sequences = model.generate(**batch.to(model.device), **forced, **search_settings(options))
            found.update(zip(rows, sequences[:, 1 + in_decoder :].tolist(), strict=True))
        ends = (config.eos_token_id, config.pad_token_id)
        output[code] = [[token for token in found[n] if token not in ends] for n in sorted(found)]
    return output


def search_settings(options: argparse.Namespace) -> dict[str, Any]:
    beam_settings = {"early_stopping": True, "length_penalty": 1.0} if options.beams > 1 else {}
    return {"num_beams": options.beams, "max_new_tokens": options.max_new_tokens, **beam_settings}


def compare(options: argparse.Namespace) -> None:
    model, tokenizer = convert_pretrained(options.model)
    corpus = load_test_set([options.data], source=options.source)
    (split,) = corpus.splits.values()
    sentences = [text for text in split[corpus.source] if text][: options.sentences]
    source = resolve_language(corpus.source, model.config.source_languages)
    wanted = options.to.split(",") if options.to else [c for c in corpus.languages if c != corpus.source]
    targets = [resolve_language(code, model.config.codes) for code in wanted]

    expected = run_transformers(options, model.config, source, targets, sentences)
    rows = [SourceRow(ids, targets) for ids in tokenizer(sentences, src_lang=source)["input_ids"]]
    engine = model.for_inference("fp32", device=options.device)
    found = search_in_batches(engine, rows, **search_settings(options))
    print("| Language | Same ids as Transformers in fp32 |\n|---|---|")
    for code in targets:
        same = sum(row[code].ids == ids for row, ids in zip(found, expected[code], strict=True))
        print(f"| {code} | {same} of {len(sentences)} ({same / len(sentences):.1%}) |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--data", required=True, help="a corpus whose test split is translated")
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", help="de,fr; by default, the corpus's languages")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--beams", type=int, default=4)
    parser.add_argument("--max-new-tokens", type=int, default=128)
    parser.add_argument("--device", default="cpu")
    compare(parser.parse_args())


if __name__ == "__main__":
    main()
