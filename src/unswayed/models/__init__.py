"""Fitted models: frozen values that each answer a `Question` in one way."""
