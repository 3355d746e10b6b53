"""Training speed beside stock `Seq2SeqTrainer` on an M2M100 of the same size, data, optimiser and precision.

The peer gets the same sentence pairs, already tokenised and sorted into the batches that pad least. Our time
includes tokenising, and every example is synchronous.
"""

import argparse
import tempfile
import time
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PrinterCallback, Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from benchmarks.decoding import m2m100_like
from hf_syncmt import SyncMTTrainer, SyncMTTrainingArguments, load_corpus, new_model
from hf_syncmt.model.network import IGNORED

SMALL = {
    "d_model": 256,
    "encoder_layers": 3,
    "decoder_layers": 3,
    "encoder_ffn_dim": 512,
    "decoder_ffn_dim": 512,
}
SIZES: dict[str, tuple[dict[str, Any], int]] = {  # Settings, and the steps that are timed.
    "Multi30k recipe": ({**SMALL, "vocab_size": 5000}, 12),
    "IWSLT": ({"vocab_size": 32000}, 4),
}
FUSIONS = ("attention", "gated")
ATTENTIONS = ("sdpa", "eager")
WARM_UP = 1
QUIET: dict[str, Any] = {
    "save_strategy": "no",
    "report_to": "none",
    "disable_tqdm": True,
    "label_smoothing_factor": 0.1,
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", required=True)


class Stopwatch(TrainerCallback):
    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.device.type != "cpu":
            torch.accelerator.synchronize()
        self.end = time.perf_counter()
        if state.global_step == WARM_UP:
            self.start = self.end


def seconds_to_train(trainer: Any) -> float:
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(watch := Stopwatch())
    trainer.train()
    return watch.end - watch.start


def as_pairs(batches: list[dict[str, Tensor]], tags: list[int], pad: int) -> list[dict[str, Tensor]]:
    """The same translations and number of batches, one language a row."""
    pairs = [
        (torch.cat([torch.tensor([tags[language]]), source[mask.bool()]]), target[target != IGNORED])
        for batch in batches
        for source, mask, labels, languages in zip(
            batch["input_ids"], batch["attention_mask"], batch["labels"], batch["language_ids"], strict=True
        )
        for target, language in zip(labels, languages, strict=True)
        if target[0] != IGNORED
    ]
    pairs.sort(key=lambda pair: (len(pair[1]), len(pair[0])))
    ends = torch.tensor([len(target) for _, target in pairs]).cumsum(0)
    numbers = ((ends - 1) * len(batches) // ends[-1]).tolist()
    result = []
    for number in range(len(batches)):
        sources, targets = zip(
            *(pair for pair, n in zip(pairs, numbers, strict=True) if n == number), strict=True
        )
        input_ids, labels = pad_sequence(list(sources), True, pad), pad_sequence(list(targets), True, IGNORED)
        # With label smoothing, the stock trainer takes the labels away before the model can shift them.
        shifted = labels.roll(1, dims=1).masked_fill(labels.roll(1, dims=1) == IGNORED, pad)
        shifted[:, 0] = tags[0]
        result.append(
            {
                "input_ids": input_ids,
                "attention_mask": input_ids != pad,
                "decoder_input_ids": shifted,
                "labels": labels,
            }
        )
    return result


def tokens_in(batches: list[dict[str, Tensor]]) -> int:
    return sum(int((batch["labels"] != IGNORED).sum()) for batch in batches)


def our_speed(trainer: SyncMTTrainer) -> float:
    seconds, batches = seconds_to_train(trainer), trainer.batches
    assert batches is not None
    timed = [batches[step] for step in range(WARM_UP, batches.steps)]
    # Tokenising a pool falls in the warm-up, so add its share.
    start = time.perf_counter()
    pool = batches.pools[False].read(1)
    seconds += (time.perf_counter() - start) * len(timed) / len(pool)
    return tokens_in(timed) / seconds


def stock_speed(trainer: SyncMTTrainer, attention: str) -> float:
    """The peer sorts a whole pool, as we do, and is timed on batches spread evenly over its lengths."""
    config, ours = trainer.model.config, trainer.batches
    assert ours is not None
    pool = [{name: torch.from_numpy(x) for name, x in batch.items()} for batch in ours.pools[False].read(0)]
    pairs = as_pairs(pool, [config.tag(code)[0] for code in config.codes], config.pad_token_id)
    steps = ours.steps - WARM_UP
    timed = [pairs[int((step + 0.5) * len(pairs) / steps)] for step in range(steps)]
    args = Seq2SeqTrainingArguments(
        trainer.args.output_dir,
        max_steps=ours.steps,
        per_device_train_batch_size=1,
        train_sampling_strategy="sequential",
        bf16=trainer.args.bf16,
        use_cpu=trainer.args.use_cpu,
        **QUIET,
    )
    peer = m2m100_like(
        config, pad_token_id=config.pad_token_id, use_cache=False, attn_implementation=attention
    )
    stock = Seq2SeqTrainer(peer, args, lambda one: one[0], timed[:WARM_UP] + timed)
    return tokens_in(timed) / seconds_to_train(stock)


def compare(
    rows: Any, directions: dict[str, list[str]], steps: int, **settings: Any
) -> tuple[list[float], list[float]]:
    """Target tokens per second for each of our fusions, and for each of the peer's attentions."""
    model, tokenizer = new_model(rows, directions, tag_position="decoder", **settings)
    config = model.config
    config.vocab_size = settings["vocab_size"]  # A small corpus may not fill the vocabulary.
    with tempfile.TemporaryDirectory() as folder:
        args = SyncMTTrainingArguments(
            folder, max_steps=WARM_UP + steps, synchronous_weight=1.0, placeholder_rate=0.0, **QUIET
        )
        ours = []
        for fusion in FUSIONS:
            config.fusion = fusion
            trainer = SyncMTTrainer(type(model)(config), args, processing_class=tokenizer, train_dataset=rows)
            ours.append(our_speed(trainer))
        return ours, [stock_speed(trainer, attention) for attention in ATTENTIONS]


def run(options: argparse.Namespace) -> None:
    corpus = load_corpus(options.data)
    directions = {corpus.source: [code for code in corpus.languages if code != corpus.source]}
    header = [*(f"hf-syncmt, {name}" for name in FUSIONS), *(f"Stock, {name}" for name in ATTENTIONS)]
    print(f"| Size | {' | '.join(header)} |\n|---{'|--:' * len(header)}|")
    for name, (settings, steps) in SIZES.items():
        ours, stock = compare(corpus.splits["train"], directions, steps, **settings)
        cells = [f"{speed:,.0f} ({speed / max(stock):.2f}x)" for speed in ours]
        cells += [f"{speed:,.0f}" for speed in stock]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
