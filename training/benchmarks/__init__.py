"""The parts of `training/benchmark.py`. Each has `add_options` and `run`."""
