# The bundled starter: English into 20 languages, for software text. It needs a GPU.
#
#   python training/prepare_starter.py SOFTWARE PROJECTS corpora
#   syncmt train starter --data corpora/starter --output runs/starter
#   python training/bundle_starter.py runs/starter --data corpora/starter
#
# The bundled weights were trained without the train-count files, and then with training/starter_counts.yaml.

name: syncmt-starter
license: mpl-2.0

data:
  source: en
  weights:
    train-help.tsv: 0.4   # LibreOffice's help would be 43% of the words.
    train-common.tsv: 5   # Buttons and menu items that most programs have.
    train-count-sentences.tsv: 0.3

model:
  vocab_size: 22000
  d_model: 384
  encoder_layers: 3
  decoder_layers: 4
  encoder_attention_heads: 6
  decoder_attention_heads: 6
  encoder_ffn_dim: 1024
  decoder_ffn_dim: 1536
  dropout: 0.1
  tag_position: decoder
  max_sentence_length: 80
  low_confidence: -0.65     # Chosen on validation with training/calibrate_confidence.py.

training:
  max_steps: 6600
  fusion_stage: 0.12
  given_rate: 0.85
  batch_tokens: 64000
  max_sentence_tokens: 110  # The pipeline translates sentences, and long paragraphs cost the most.
  placeholder_rate: 0.15
  respelling_rate: 0.35
  subword_dropout: 0.08
  muon: true
  learning_rate: 4e-3
  lr_scheduler_type: warmup_stable_decay
  warmup_steps: 0.02
  weight_decay: 0.1
  eval_steps: 0.5
  eval_sentences: 500
  save_steps: 0.1
  dataloader_num_workers: 6

generation:
  num_beams: 4
