# Wang et al. (2022), Table III: English to six languages on IWSLT'14, with 52.7M parameters.
# It expects the six English-X pairs of the IWSLT 2014 TED talks (wit3.fbk.eu), as line-aligned files.
# This recipe has been run for a few steps on stand-in data. It was NOT trained to the end, and has no scores.
#
# The paper gives neither its number of steps nor how they divide between the stages; those here are ours.
# Two things differ from the first author's code. Eq. 11 is scaled by the model's width, not by a head's, and the
# fusion starts by passing a language's own reading through, not from Xavier weights.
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
  normalize_before: false  # Post-norm, as in the architecture that the paper cites.
  tag_position: decoder
  fusion: attention
  fusion_own_logit: 0   # As in the paper, a language has no head start on its partners.

training:
  max_steps: 100000
  pretraining_share: 0.5
  synchronous_weight: 1 # The paper reports the multi-task objective only for WMT'17.
  given_rate: 0
  batch_tokens: 4096    # The paper says source tokens, but its code counts the target tokens of all languages.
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
