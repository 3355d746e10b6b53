"""A toy corpus and recipe. Each "language" spells the same digits in its own words."""

import random

from safetensors.torch import load_file

from hf_syncmt import SyncMTTrainer, SyncMTTrainingArguments, new_model

WORDS = {
    "en": ["one", "two", "three", "four", "five", "six"],
    "de": ["eins", "zwei", "drei", "vier", "fünf", "sechs"],
    "fr": ["un", "deux", "trois", "quatre", "cinq", "sixe"],
    "es": ["uno", "dos", "tres", "cuatro", "cinco", "seis"],
}
SIZE = {
    "vocab_size": 420,
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
}
RECIPE = f"""
data: {{targets: [de, fr], hold_out: 8}}
model: {SIZE | {"fusion": "gated"}}
training:
  max_steps: 12
  pretraining_share: 0.5
  given_rate: 0.3
  batch_tokens: 100
  save_steps: 2
  eval_steps: 4
  use_cpu: true
generation: {{num_beams: 1, max_new_tokens: 6}}
"""


def toy_rows(count=200, languages=("en", "de", "fr"), missing=0.0, seed=0):
    rng = random.Random(seed)
    numbers = set()
    while len(numbers) < count:
        numbers.add(tuple(rng.choices(range(6), k=rng.randint(2, 6))))
    return [
        {
            code: " ".join(WORDS[code][digit] for digit in digits)
            if n < 2 or rng.random() >= missing
            else None
            for n, code in enumerate(languages)
        }
        for digits in rng.sample(sorted(numbers), count)
    ]


def write_toy(folder, count=200):
    """Write a corpus and a recipe, and return the arguments that train on them."""
    lines = [list(WORDS), *([text or "" for text in row.values()] for row in toy_rows(count, WORDS, 0.2))]
    (folder / "toy.tsv").write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")
    (folder / "toy.yaml").write_text(RECIPE)
    return ["train", str(folder / "toy.yaml"), "--data", str(folder / "toy.tsv")]


def toy_trainer(folder, rows=None, model=(), directions=None, valid=None, **settings):
    rows = rows or toy_rows()
    defaults = {
        "max_steps": 4,
        "batch_tokens": 100,
        "save_strategy": "no",
        "disable_tqdm": True,
        "bf16": False,
    }
    args = SyncMTTrainingArguments(str(folder), use_cpu=True, **defaults | settings)
    network, tokenizer = new_model(rows, directions or {"en": ["de", "fr"]}, **SIZE | dict(model))
    return SyncMTTrainer(network, args, processing_class=tokenizer, train_dataset=rows, eval_dataset=valid)


def weights_in(folder):
    return {
        name: weight.numpy().tobytes() for name, weight in load_file(folder / "model.safetensors").items()
    }
