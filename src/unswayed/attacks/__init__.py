"""Attacks that are really run. What they show is observed, never certified."""
