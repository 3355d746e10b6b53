# Wang et al. (2022), Table IV: English to the five other languages of the United Nations.
# It expects the six-way aligned part of the United Nations Parallel Corpus v1.0.
# This recipe has been run for a few steps on stand-in data. It was NOT trained to the end, and has no scores.
#
# The paper gives neither its number of steps nor how they divide between the stages; those here are ours.
# Two things differ from the first author's code. Eq. 11 is scaled by the model's width, not by a head's, and the
# fusion starts by passing a language's own reading through, not from Xavier weights.
# For its other systems, add --set model.fusion=linear (or nonlinear); for its multilingual baseline,
# --set model.fusion=none --set model.tag_position=source; for a bilingual one, also --to with one language.

data:
  source: en
  targets: [ar, es, fr, ru, zh]

model:
  vocab_size: 64000
  d_model: 512
  encoder_layers: 6
  decoder_layers: 6
  encoder_ffn_dim: 2048
  decoder_ffn_dim: 2048
  encoder_attention_heads: 8
  decoder_attention_heads: 8
  dropout: 0.1
  normalize_before: false  # Post-norm, as in the architecture that the paper cites.
  tag_position: decoder
  fusion: attention
  fusion_own_logit: 0   # As in the paper, a language has no head start on its partners.

training:
  max_steps: 200000
  pretraining_share: 0.5
  synchronous_weight: 1 # The paper reports the multi-task objective only for WMT'17.
  given_rate: 0
  batch_tokens: 4096    # The paper says source tokens, but its code counts the target tokens of all languages.
  gradient_accumulation_steps: 8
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
