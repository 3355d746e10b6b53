# All 52 languages of MASSIVE to and from English, in minutes on two cores.
# It shows the method at work, and is far too short a run to give a useful model.

name: syncmt-massive

data:
  name: MASSIVE 1.1
  license: cc-by-4.0
  credit: Amazon, FitzGerald et al. 2022
  source: en
  directions: many-to-many  # With all-pairs, every language is also a source for every other.

model:
  vocab_size: 8000
  d_model: 128
  encoder_layers: 2
  decoder_layers: 2
  encoder_ffn_dim: 384
  decoder_ffn_dim: 384
  dropout: 0
  fusion: gated
  tag_position: decoder
  group_size: 4         # Random groups in training and fixed ones in decoding: cost is linear in the targets.

training:
  max_steps: 900
  pretraining_share: 0
  synchronous_weight: rising
  given_rate: 0
  batch_tokens: 2500
  muon: true
  learning_rate: 5e-3
  eval_strategy: "no"
  eval_sentences: 100
  placeholder_rate: 0
