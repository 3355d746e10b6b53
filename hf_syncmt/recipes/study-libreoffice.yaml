# The small model of the LibreOffice studies in training/study.py.

data:
  source: en
  targets: [es, fr, pt_BR, ro]  # Relatives. Romanian has a tenth as many words as each of the others.

model:
  vocab_size: 2500
  d_model: 128
  encoder_layers: 2
  decoder_layers: 2
  encoder_ffn_dim: 256
  decoder_ffn_dim: 256
  dropout: 0
  max_sentence_length: 48

training:
  max_steps: 1200
  batch_tokens: 1500
  max_sentence_tokens: 60
  muon: true
  learning_rate: 5e-3
  eval_strategy: "no"
  eval_sentences: 20    # The studies do their own scoring.
