# Wang et al. (2022), Table III: English to six languages on IWSLT'14, with 52.7M parameters.
# It expects the six English-X pairs of the IWSLT 2014 TED talks (wit3.fbk.eu), as line-aligned files.
# This recipe has been run for a few steps on stand-in data. It was NOT trained to the end, and has no scores.
#
# The paper gives neither its number of steps nor how they divide between the stages; those here are ours.
# For its other systems, add --set model.fusion=linear (or nonlinear); for its multilingual baseline,
# --set model.fusion=none --set model.tag_position=source; for a bilingual one, also --to with one language.

data:
  source: en
  targets: [es, nl, pt, ro, ru, zh]
  complete_rows_only: true  # The paper trains on the 7-way rows alone.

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
  fusion: attention
  fusion_own_logit: 0   # As in the paper, a language has no head start on its partners.

training:
  max_steps: 100000
  pretraining_share: 0.5
  synchronous_weight: rising
  given_rate: 0
  batch_tokens: 24576   # About the paper's 4,096 source tokens, in 6 target languages.
  gradient_accumulation_steps: 1
  learning_rate: 7e-4
  lr_scheduler_type: inverse_sqrt
  warmup_steps: 8000
  adam_epsilon: 1e-9
  eval_steps: 0.02
  save_steps: 0.02
  placeholder_rate: 0

generation:
  num_beams: 4
  length_penalty: 0.6
