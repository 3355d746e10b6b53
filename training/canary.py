"""Can a fusion learn to listen at all? Give it the very translation that it must write, and see if it copies.

    python training/canary.py --data MASSIVE_FOLDER

Spanish is duplicated under Catalan's name. A small model trains briefly on both, with one of the two given in
half of the examples, and then translates into Spanish with and without the duplicate. Copying scores 100.
"""

import argparse
import tempfile
from typing import Any

from transformers import PrinterCallback, set_seed

import hf_syncmt

SIZE: dict[str, Any] = {
    "d_model": 128,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_ffn_dim": 256,
    "decoder_ffn_dim": 256,
    "tag_position": "decoder",
}
TRAINING: dict[str, Any] = {
    "batch_tokens": 1000,
    "learning_rate": 5e-3,
    "muon": True,
    "synchronous_weight": 0.7,
    "given_rate": 0.5,
    "placeholder_rate": 0.0,
}
SYSTEMS: dict[str, dict[str, Any]] = {
    "attention": {"fusion": "attention"},
    "attention, no head start": {"fusion": "attention", "fusion_own_logit": 0.0},
    "gated": {"fusion": "gated"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", required=True)
    parser.add_argument("--steps", type=int, default=500)
    options = parser.parse_args()
    corpus = hf_syncmt.load_corpus(options.data, languages=["en", "es"])
    english, spanish = corpus.languages
    train, valid = (
        [{"en": row[english], "es": row[spanish], "ca": row[spanish]} for row in corpus.splits[split]]
        for split in ("train", "valid")
    )
    print("| Fusion | BLEU | BLEU with the answer given |\n|---|---:|---:|")
    for name, fusion in SYSTEMS.items():
        set_seed(0)
        model, tokenizer = hf_syncmt.new_model(train, {"en": ["ca", "es"]}, vocab_size=1500, **SIZE, **fusion)
        with tempfile.TemporaryDirectory() as folder:
            args = hf_syncmt.SyncMTTrainingArguments(
                folder, max_steps=options.steps, save_strategy="no", disable_tqdm=True, **TRAINING
            )
            trainer = hf_syncmt.SyncMTTrainer(model, args, processing_class=tokenizer, train_dataset=train)
            trainer.remove_callback(PrinterCallback)
            trainer.train()
        pipeline = hf_syncmt.SyncTranslationPipeline(model, tokenizer)
        scores = [
            hf_syncmt.evaluate_pipeline(pipeline, valid, given=given, limit=300)["en", "es"].bleu
            for given in (None, "ca")
        ]
        print(f"| {name} | {scores[0]:.1f} | {scores[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
