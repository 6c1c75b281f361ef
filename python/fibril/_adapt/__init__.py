"""Users' arguments, arrays and operands, in the exact types that the core takes."""
