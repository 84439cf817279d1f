"""Estimators whose predictions come with a certified radius."""
