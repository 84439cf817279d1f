import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from unswayed import (
    AlternationsClassifier,
    GlobalMarginClassifier,
    LocalMarginClassifier,
    ReliableClassifier,
    Stumps,
)

pytestmark = pytest.mark.filterwarnings("ignore")


@parametrize_with_checks(
    [
        ReliableClassifier(),
        ReliableClassifier(Stumps(), 5),
        AlternationsClassifier(),
        LocalMarginClassifier(),
        GlobalMarginClassifier(),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)
