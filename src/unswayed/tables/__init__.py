"""Files and frames to canonical rows, and the row hash."""
