"""Linear operations on one rank's array, which the modules for PyTorch and JAX differentiate by their adjoints."""
