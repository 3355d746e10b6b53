# The small model of the MASSIVE studies in training/study.py, which choose its languages and directions.

data:
  source: en

model:
  vocab_size: 4000
  d_model: 128
  encoder_layers: 2
  decoder_layers: 2
  encoder_ffn_dim: 256
  decoder_ffn_dim: 256
  dropout: 0

training:
  max_steps: 800
  batch_tokens: 1500
  muon: true
  learning_rate: 5e-3
  placeholder_rate: 0
  eval_strategy: "no"
  eval_sentences: 20    # The studies do their own scoring.
