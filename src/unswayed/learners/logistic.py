"""Logistic regression for hashed features, of which one partition uses very few."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from unswayed.arrays import Native
from unswayed.products import only_columns


class UsedColumnsLogistic(LogisticRegression):
    """Sparse rows are fitted on the columns that they use; the penalty keeps all others at 0."""

    def fit(self, X: Native, y: Any, sample_weight: Any = None) -> Self:
        if not (sparse.issparse(X) and X.nnz):
            super().fit(X, y, sample_weight)
            return self
        X = sparse.csr_array(X)
        used = np.unique(X.indices)
        super().fit(only_columns(X, used), y, sample_weight)
        weights = sparse.csr_array(self.coef_)
        self.coef_: Any = sparse.csr_array(
            (weights.data, used[weights.indices], weights.indptr), (weights.shape[0], X.shape[1])
        )
        self.n_features_in_ = X.shape[1]
        return self
