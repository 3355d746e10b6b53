# Aharoni et al. (2019): to and from English, with 93M parameters. The other directions are zero-shot.
# It expects the 59-language TED talks corpus of Qi et al. 2018, with a column or a file for each language.
# This recipe has been run for a few steps on stand-in data. It was NOT trained to the end, and has no scores.
#
# The paper counts a batch in sentences, and gives no number of steps; the batch and steps here are ours.
# It also leaves Adam's settings and label smoothing unstated, so those are this package's defaults.

data:
  source: en
  directions: many-to-many

model:
  vocab_size: 32000
  d_model: 512
  encoder_layers: 6
  decoder_layers: 6
  encoder_ffn_dim: 2048
  decoder_ffn_dim: 2048
  encoder_attention_heads: 8
  decoder_attention_heads: 8
  tie_word_embeddings: false  # Three separate tables give the paper's count of parameters.
  share_encoder_decoder_embeddings: false
  dropout: 0.2          # On the embeddings, and on each sublayer's output.
  attention_dropout: 0.2
  activation_dropout: 0.2
  normalize_before: false  # Post-norm, as in the architecture that the paper cites.
  fusion: none
  tag_position: source
  group_size: 1         # Each pair is an example of its own, so a batch mixes all directions.

training:
  max_steps: 400000
  batch_tokens: 8192
  sampling_temperature: 1  # No oversampling, as in the paper. Try 5 to favour the small languages.
  learning_rate: 6.6e-04  # The peak of the paper's schedule: 3 / sqrt(d_model * 40,000).
  lr_scheduler_type: inverse_sqrt
  warmup_steps: 40000
  eval_steps: 0.02      # The best checkpoint is chosen by BLEU on a sample of all directions.
  save_steps: 0.02
  eval_sentences: 13000
  placeholder_rate: 0
