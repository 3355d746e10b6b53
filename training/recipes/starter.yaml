# The bundled starter: English into nine languages, for software text. A good recipe to copy for your own corpus.
#
#   syncmt train training/recipes/starter.yaml --data LIBREOFFICE_FOLDER --output runs/starter
#   python training/bundle_starter.py runs/starter --data LIBREOFFICE_FOLDER

name: syncmt-starter
license: mpl-2.0
limits:
  - This is a small model for software text, and knows little else. For general text, use --model facebook/m2m100_418M.
  - Its corpus is split at random by English string, so near-duplicates cross into the test set. Expect lower scores on other software.
  - It has a quarter as much Romanian as German.

data:
  name: LibreOffice 7.4.7 interface and help
  license: mpl-2.0
  credit: The Document Foundation's translators, from Debian's libreoffice-l10n and libreoffice-help packages
  source: en

model:
  vocab_size: 8000
  d_model: 192
  encoder_layers: 4     # Depth is cheapest in the encoder, which reads a sentence in one step.
  decoder_layers: 3
  encoder_ffn_dim: 768
  decoder_ffn_dim: 384
  dropout: 0            # For a run of more than a few epochs, use 0.1.
  fusion: gated
  tag_position: decoder # As in the bundled model. For one of your own, delete the lines that say so.

training:
  max_steps: 4200
  pretraining_share: 0.7    # As in the bundled model.
  synchronous_weight: 0.7   # As in the bundled model.
  given_rate: 0.5           # As in the bundled model.
  placeholder_rate: 0.15
  batch_tokens: 3500
  max_sentence_tokens: 80   # The pipeline translates sentences, and long paragraphs cost the most.
  muon: true
  learning_rate: 4e-3
  warmup_steps: 0.02
  weight_decay: 0.1
  eval_steps: 0.25
  eval_sentences: 150
  save_steps: 20

generation:
  num_beams: 4
