# The model of the study `published` in training/study.py.
# It has the data and the layers of Transformer-Tiny (Wu et al. 2021), in a far shorter run.

data:
  source: en
  targets: [de]

model:
  vocab_size: 5000
  d_model: 128
  encoder_layers: 4
  decoder_layers: 4
  encoder_ffn_dim: 256
  decoder_ffn_dim: 256
  dropout: 0.15
  fusion: none
  tag_position: decoder
  max_sentence_length: 128

training:
  max_steps: 3000
  batch_tokens: 2400
  muon: true
  learning_rate: 5e-3
  weight_decay: 0.1
  placeholder_rate: 0
  eval_strategy: "no"
  eval_sentences: 20    # The study does its own scoring.

generation:
  num_beams: 4
  length_penalty: 1.5
  no_repeat_ngram_size: 4
