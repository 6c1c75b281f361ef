"""Other libraries' arrays, and the protocols by which those libraries reach a tensor."""
