# Aharoni et al. (2019): about a hundred languages to and from English, with 473.7M parameters.
# It expects OPUS-100 (Helsinki-NLP/opus-100 on the Hub), in place of the paper's corpus, which is not public.
# This recipe has been run for a few steps on stand-in data. It was NOT trained to the end, and has no scores.
#
# The paper counts a batch in sentences, and gives no number of steps; the batch and steps here are ours.
# It also leaves Adam's settings and label smoothing unstated, so those are this package's defaults.

data:
  source: en
  directions: many-to-many

model:
  vocab_size: 64000
  d_model: 1024
  encoder_layers: 6
  decoder_layers: 6
  encoder_ffn_dim: 8192
  decoder_ffn_dim: 8192
  encoder_attention_heads: 16
  decoder_attention_heads: 16
  tie_word_embeddings: false  # Three separate tables give the paper's count of parameters.
  share_encoder_decoder_embeddings: false
  dropout: 0.1          # On the embeddings, and on each sublayer's output.
  attention_dropout: 0.1
  activation_dropout: 0.1
  normalize_before: false  # Post-norm, as in the architecture that the paper cites.
  fusion: none
  tag_position: source
  group_size: 1         # Each pair is an example of its own, so a batch mixes all directions.

training:
  max_steps: 1000000
  batch_tokens: 8192
  sampling_temperature: 1  # No oversampling, as in the paper. Try 5 to favour the small languages.
  learning_rate: 4.7e-04  # The peak of the paper's schedule: 3 / sqrt(d_model * 40,000).
  lr_scheduler_type: inverse_sqrt
  warmup_steps: 40000
  eval_steps: 0.02      # The best checkpoint is chosen by BLEU on a sample of all directions.
  save_steps: 0.02
  eval_sentences: 13000
  placeholder_rate: 0
