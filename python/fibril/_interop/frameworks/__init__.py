"""What fibril.torch and fibril.jax share. Nothing here imports either framework."""
