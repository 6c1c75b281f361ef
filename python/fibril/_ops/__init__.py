"""The public functions. Each adapts NumPy's conventions to a function of the core."""
