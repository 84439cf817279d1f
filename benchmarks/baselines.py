"""scikit-learn's default linear and boosted-tree pipelines, with no protection."""

import warnings

import numpy as np
import pandas as pd
from datasets import Task
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def best_plain_accuracy(
    task: Task, X: pd.DataFrame, y: pd.Series, queries: pd.DataFrame, truth: pd.Series
) -> float:
    learners = [LogisticRegression(), HistGradientBoostingClassifier(random_state=0)]
    if task.tolerance:
        learners = [Ridge(), HistGradientBoostingRegressor(random_state=0)]
    shares = []
    for learner, most_words in zip(learners, (None, 2000), strict=True):
        steps = [
            (
                make_pipeline(SimpleImputer(), StandardScaler()),
                make_column_selector(dtype_include=np.number),
            ),
            (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude=np.number)),
        ]
        if "text" in X:
            steps = [(TfidfVectorizer(max_features=most_words), "text")]
        columns = make_column_transformer(*steps, sparse_threshold=float(most_words is None))
        with warnings.catch_warnings(action="ignore"):
            predicted = (
                make_pipeline(columns, learner)
                .fit(X, y)
                .predict(queries.astype(X.select_dtypes(exclude=np.number).dtypes))
            )
        right = (
            task.within.holds(predicted, predicted, truth.to_numpy())
            if task.tolerance
            else predicted == truth
        )
        shares.append(float(np.mean(right)))
    return max(shares)
