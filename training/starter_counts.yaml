# Continues a run of the recipe `starter` on a mix that is half counted nouns. It takes an hour on one core.
#
#   syncmt train training/starter_counts.yaml --model runs/starter --data corpora/starter --output runs/counts
#   python training/bundle_starter.py runs/starter --continued runs/counts --data corpora/starter --note "..."

name: syncmt-starter
license: mpl-2.0

data:
  source: en
  weights:
    train-help.tsv: 0.4
    train-common.tsv: 5
    train-count-sentences.tsv: 10
    train-count-phrases.tsv: 40

training:
  max_steps: 300
  fusion_stage: 0
  batch_tokens: 1500
  gradient_accumulation_steps: 5   # Batches hold rows of one shape, and an update needs both kinds.
  max_sentence_tokens: 70
  placeholder_rate: 0.15
  respelling_rate: 0.35
  subword_dropout: 0.08
  learning_rate: 3e-4
  warmup_steps: 0.05
  eval_steps: 300
  eval_sentences: 40
  save_steps: 0.1
