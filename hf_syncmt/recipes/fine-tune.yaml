# Fine-tunes a pretrained model, or one of ours, on your own corpus, and teaches it to read given translations.
#
#   syncmt train fine-tune --model google-t5/t5-small --data CORPUS --to de,fr --output DIR
#
# docs/fine-tuning.md has the details and the measured result.

base: facebook/m2m100_418M  # --model replaces it.
freeze_base: false      # With true, only the fusion learns, and a language asked for alone stays as it was.
lora: false             # With true, or --lora, small adapters learn in place of the weights.

model:                  # Only the fusion, its groups and dropout may differ from the base.
  fusion: gated         # It is trained last, with the rest frozen, so it cannot harm plain translation.
  group_size: 6

training:
  max_steps: 2000
  batch_tokens: 1500
  learning_rate: 1e-4   # T5's weights are far larger than the other families': give it 1e-3.
  eval_on_start: true
  eval_steps: 0.5
  save_steps: 0.25
  eval_sentences: 200
