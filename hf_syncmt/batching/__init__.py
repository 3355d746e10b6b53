"""From rows of text to examples and tensors, for training and analysis alike."""
