"""Fixed maps from one row, text or image to a vector."""
