"""Predictions that are provably correct under a named assumption, and proofs of them."""
