"""scikit-learn's conventions, and nothing else: parameters in, one `model_` out."""
