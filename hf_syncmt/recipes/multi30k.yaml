# English to German, French and Czech on Multi30k, by Wang et al.'s method, on two CPU cores.
#
#   syncmt train multi30k --data MULTI30K_FOLDER --output runs/multi30k
#
# docs/training.md lists every key. An unknown key is an error.

name: syncmt-multi30k

data:
  # These three go on the model card.
  name: Multi30k
  license: For non-commercial research and education only
  credit: Elliott et al. 2016 and 2017, Barrault et al. 2018 (github.com/multi30k/dataset)
  source: en            # Every other language in the corpus is a target, unless `targets` lists some.

model:                  # The fields of SyncMTConfig.
  vocab_size: 5000      # Learnt from the corpus, for all languages together.
  d_model: 256
  encoder_layers: 3
  decoder_layers: 3
  encoder_ffn_dim: 512
  decoder_ffn_dim: 512
  dropout: 0.15
  fusion: attention     # Or none, linear, nonlinear, gated.
  tag_position: decoder # One pass of the encoder then serves every language.
  max_sentence_length: 128  # No caption is long enough to gain from being cut.

training:               # The fields of SyncMTTrainingArguments.
  max_steps: 4400       # Both stages together.
  pretraining_share: 0.75 # Multilingual pretraining; the multi-task objective takes the rest.
  synchronous_weight: rising  # The paper's schedule for that objective.
  given_rate: 0         # The paper has no given translations.
  batch_tokens: 4000    # Target tokens, over all languages.
  muon: true
  learning_rate: 3e-3   # Reached after the warm-up, then falling in a line to zero.
  warmup_steps: 0.04    # Below 1, this and the other intervals are shares of the run.
  weight_decay: 0.2
  eval_steps: 0.25
  eval_sentences: 300
  placeholder_rate: 0   # Captions have no placeholders.

generation:             # Saved with the model, as its default search.
  num_beams: 4
  length_penalty: 1.5   # At 1, translations come out 3% short.
  no_repeat_ngram_size: 4
