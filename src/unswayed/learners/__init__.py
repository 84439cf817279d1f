"""Learners fitted to many partitions at once."""
