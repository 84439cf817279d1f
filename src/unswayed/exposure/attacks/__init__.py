"""Attacks on a linear model. Each proposes poison; only a refit by scikit-learn scores it."""
