"""The tuned parts that `model.for_inference()` swaps in."""
