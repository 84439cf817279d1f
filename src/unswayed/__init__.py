"""Predictions with a proof of how many poisoned training rows cannot change them."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so that the command starts
# without loading scikit-learn.
__getattr__, __dir__, _found = lazy_loader.attach_stub(__name__, __file__)
__all__ = _found
