"""What may be learned from the features of all rows, when only their labels are suspect."""

from dataclasses import replace

import numpy as np

from unswayed.arrays import Matrix
from unswayed.features.cells import CellFeatures, Rarity
from unswayed.features.vectors import signed_logs, with_text
from unswayed.tables.table import Table

#: Statistics come from at most this many rows, the first in hash order.
MOST_ROWS_TO_LEARN_FROM = 20_000
_MOST_DEVIATIONS = 4.0


class ScaledCells:
    """Compressed numbers at unit variance, and text with its rare words weighing most."""

    def __init__(self, sample: Table) -> None:
        logs = np.ma.masked_invalid(signed_logs(sample.numbers))
        self.centre, deviation = logs.mean(axis=0).filled(0), logs.std(axis=0).filled(0)
        self.deviation = np.where(deviation > 0, deviation, np.inf)
        self.rarity = Rarity.learn(CellFeatures.of(sample))

    def __call__(self, table: Table) -> Matrix:
        with np.errstate(invalid="ignore"):
            scaled = np.nan_to_num((signed_logs(table.numbers) - self.centre) / self.deviation)
        features = replace(CellFeatures.of(table), rarity=self.rarity)
        return with_text(np.clip(scaled, -_MOST_DEVIATIONS, _MOST_DEVIATIONS), features)
