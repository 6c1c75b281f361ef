"""Converts users' arguments, arrays and operands to the exact types that the core takes."""
