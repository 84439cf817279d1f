"""Which features give an attacker most room, and what clipping them would take away."""

from itertools import pairwise

import numpy as np
import pandas as pd

from unswayed.exposure.pair import Pair
from unswayed.exposure.region import CATEGORY, Region
from unswayed.exposure.results import Feature

_TAIL = 0.01
_SHOWN = 10


def clipped_region(pair: Pair) -> Region:
    """Each feature's 1st to 99th percentile, widened to keep a rare feature's typical value."""
    region, by_feature = pair.region, pair.train.sample().X.tocsc()
    low, high, n_rows = region.low.copy(), region.high.copy(), by_feature.shape[0]
    tail = int(_TAIL * n_rows)
    for feature, (start, stop) in enumerate(pairwise(by_feature.indptr.tolist())):
        values = np.sort(by_feature.data[start:stop])
        if len(values) and not _is_category(region, feature):
            # More zeros than this change neither end.
            padded = np.sort(np.append(values, np.zeros(min(n_rows - len(values), 2 * tail + 1))))
            kept = [padded[tail], padded[-1 - tail], values[len(values) // 2]]
            kept += [0.0] * (len(values) < n_rows)
            low[feature], high[feature] = np.clip(
                [min(kept), max(kept)], low[feature], high[feature]
            )
    return region._replace(low=low, high=high)


def top_features(pair: Pair, clipped: Region) -> list[Feature]:
    weights, region, encoding = pair.model[:-1], pair.region, pair.encoding
    spans = pd.Series(region.spans(weights)).groupby(encoding.names, sort=False).sum()
    size, found = spans.sum() or 1.0, []
    for name, span in spans.nlargest(_SHOWN).items():
        place = encoding.names.index(name)
        if _is_category(region, place):
            found.append(Feature(name, span / size, None, None, 0.0))
            continue
        own = np.arange(len(weights)) == place
        alone = region._replace(
            low=np.where(own, clipped.low, region.low),
            high=np.where(own, clipped.high, region.high),
        )
        scale, centre = encoding.scales[place], encoding.centres[place]
        before, after = (
            (_tidy(one.low[place] * scale, centre), _tidy(one.high[place] * scale, centre))
            for one in (region, clipped)
        )
        found.append(
            Feature(name, span / size, before, after, max(1 - alone.spans(weights).sum() / size, 0))
        )
    return found


def _is_category(region: Region, feature: int) -> bool:
    return bool(region.kinds[np.searchsorted(region.starts, feature, "right") - 1] == CATEGORY)


def _tidy(offset: float, centre: float) -> float:
    """Their sum, without the rounding error that scaling left."""
    return 0.0 if abs(offset + centre) < 1e-12 * abs(centre) else float(f"{offset + centre:.12g}")
