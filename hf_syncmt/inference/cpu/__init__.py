"""The model as Numba kernels on NumPy arrays, which is how a CPU runs it fastest."""
