data: {targets: [de, fr], hold_out: 4}
model: {vocab_size: 330, d_model: 8, encoder_layers: 1, decoder_layers: 1, encoder_ffn_dim: 8, decoder_ffn_dim: 8, fusion: gated}
training: {max_steps: 4, batch_tokens: 100, save_steps: 2, eval_steps: 4, muon: true, use_cpu: true}
generation: {num_beams: 1, max_new_tokens: 6}
