"""The log: entries, Merkle tree, checkpoints, git and anchoring. It knows bytes, not dreams."""
