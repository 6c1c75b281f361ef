"""Reductions. Each gives a tensor, or a NumPy scalar when no axis is left."""
