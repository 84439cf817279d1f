"""Distances between rows: fast estimates with error bounds, and exact values where they matter."""
