# The model of the study paper-size in training/study.py: Wang et al.'s IWSLT size, on their six targets.
#
# Unlike wang-iwslt14, it has pre-norm layers, Muon and a linear decay, which get further in a short run.

data:
  source: en
  targets: [es, nl, pt_BR, ro, ru, zh_CN]
  complete_rows_only: true

model:
  vocab_size: 32000
  d_model: 512
  encoder_layers: 6
  decoder_layers: 6
  encoder_ffn_dim: 1024
  decoder_ffn_dim: 1024
  encoder_attention_heads: 4
  decoder_attention_heads: 4
  dropout: 0.1

training:
  max_steps: 1000       # Of every system in all. The study divides them into stages.
  batch_tokens: 12000
  max_sentence_tokens: 80
  muon: true
  learning_rate: 2e-3
  weight_decay: 0.1
  eval_strategy: "no"
  eval_sentences: 20    # The study does its own scoring.
  save_strategy: "no"   # A stage takes a minute or two, and is saved at its end.
  save_only_model: true

generation:
  num_beams: 4
