data: {targets: [de, fr], hold_out: 4}
model: {vocab_size: 300, d_model: 8, encoder_layers: 1, decoder_layers: 1, encoder_ffn_dim: 8, decoder_ffn_dim: 8}
training: {max_steps: 4, batch_tokens: 100, save_steps: 3, eval_steps: 4, use_cpu: true, bf16: false}
generation: {num_beams: 1, max_new_tokens: 6}
