"""Training: batches, the objective, the trainer and recipes."""
