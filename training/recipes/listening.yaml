# The small model behind training/listening.py, which changes only its fusion and where its tag goes.

data:
  source: en
  targets: [es, fr, pt_BR]

model:
  vocab_size: 2500
  d_model: 128
  encoder_layers: 2
  decoder_layers: 2
  encoder_ffn_dim: 256
  decoder_ffn_dim: 256
  dropout: 0
  fusion: gated

training:
  max_steps: 1200
  batch_tokens: 1500
  max_sentence_tokens: 40
  synchronous_weight: 0.7
  given_rate: 0.5
  muon: true
  learning_rate: 5e-3
  eval_strategy: "no"
  eval_sentences: 100
