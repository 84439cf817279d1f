"""Exact radii for votes among the nearest rows (after Jia, Liu, Cao and Gong 2022).

A query sees the training labels as a line, nearest first; -1 is a row that holds its place but
has no label. The attacker can remove any row, and insert one at the front by copying the query.
Every attack settles on some *window*: how many of the original rows it lets be looked at. The
functions here give the least cost of an attack through each window; the radius is the least of
those, less one.
"""

from typing import NamedTuple

import numpy as np

from unswayed.arrays import Ints
from unswayed.bounds.plurality import ABSTAIN, least_lead
from unswayed.compute import kernel
from unswayed.threats import Threat

IMPOSSIBLE = 2**40


class Rule(NamedTuple):
    """The plurality of the `size` nearest or, `by_class`, the first label to have `size` rows."""

    size: int
    by_class: bool
    n_labels: int
    open_labels: bool
    inserts: bool
    replaces: bool

    @classmethod
    def under(
        cls, threat: Threat, size: int, by_class: bool, n_labels: int, open_labels: bool
    ) -> "Rule":
        return cls(size, by_class, n_labels, open_labels, not threat.only_removes, threat.replaces)

    def first_length(self) -> int:
        """A length of line that settles the plurality unless rows can only be removed."""
        if self.by_class:
            return 8 * self.size
        return self.size if self.replaces else self.size + self.size // 2 + 1


@kernel
def line_winner(line: Ints, rule: Rule) -> tuple[int, int]:
    """The winner, or -1 if nothing votes, and how many rows were looked at."""
    counts = np.zeros(rule.n_labels, np.int64)
    winner, most = ABSTAIN, 0
    end = len(line) if rule.by_class else min(rule.size, len(line))
    for place in range(end):
        label = line[place]
        if label != ABSTAIN:
            counts[label] += 1
            if counts[label] > most or (counts[label] == most and label < winner):
                winner, most = label, counts[label]
            if rule.by_class and most == rule.size:
                return winner, place + 1
    return ABSTAIN if rule.by_class else winner, end


@kernel
def window_costs(line: Ints, whole: bool, rule: Rule, winner: int) -> tuple[Ints, Ints, Ints, int]:
    """For the windows 0 to len(line): the cost, and the winner's and the strongest rival's rows.

    Then a floor on the cost of any longer window. `whole` says that the line holds every row. In
    a plurality, a rival that wins ties counts for one row more.
    """
    counts = np.zeros(rule.n_labels + 1, np.int64)  # The last takes rows that have no label.
    costs, owns, rivals = (
        np.empty(len(line) + 1, np.int64),
        np.empty(len(line) + 1, np.int64),
        np.empty(len(line) + 1, np.int64),
    )
    if not rule.by_class:
        counts[:winner] = 1
    owns[0] = 0
    rivals[0] = rival = int(
        not rule.by_class and (rule.open_labels or winner > 0 or rule.n_labels == 1)
    )
    for place in range(len(line)):
        label = line[place]
        counts[label] += 1
        rival = max(rival, counts[label] * ((label != winner) & (label != ABSTAIN)))
        owns[place + 1], rivals[place + 1] = counts[winner], rival
    for window in range(len(line)):
        costs[window] = window_cost(owns[window], rivals[window], window, False, rule)
    costs[-1] = window_cost(owns[-1], rivals[-1], len(line), whole, rule)
    floor = max((owns[-1] if rule.by_class else len(line)) - rule.size + 1, 0)
    return (
        costs,
        owns,
        rivals,
        IMPOSSIBLE if whole or (rule.replaces and not rule.by_class) else floor,
    )


@kernel
def window_cost(own: int, rival: int, window: int, last: bool, rule: Rule) -> int:
    """It never rises when the winner has fewer rows or the rival more."""
    has_rival = rule.open_labels or rule.n_labels > 1
    if rule.by_class:
        return _cost_to_outrun(own, rival, last, has_rival, rule)
    return _cost_to_outvote(own, max(own - rival + 1, 0), window - rule.size, last, has_rival, rule)


@kernel
def _cost_to_outvote(
    own: int, need: int, beyond: int, last: bool, has_rival: bool, rule: Rule
) -> int:
    """For the plurality of k, in a window that reaches `beyond` k and whose lead must close by `need`.

    With a removals and b insertions, the vote is b new rows and what is left of the window, so
    a - b = beyond. The removals take the winner's rows and the insertions are a rival's, so they
    close the lead by a + b. A change that replaces a row swaps one of the k, and closes it by two.
    """
    if rule.replaces:
        if beyond != 0 and not (last and beyond < 0):
            return IMPOSSIBLE
        return (need + 1) // 2 if has_rival else own
    if last:  # No row is left to be pulled in, so a - b need only be at least `beyond`.
        return min(max(need, beyond), own)
    if not rule.inserts:
        return beyond if beyond >= need else IMPOSSIBLE
    cost = max(need, abs(beyond))
    return cost + ((cost + beyond) & 1)


@kernel
def _cost_to_outrun(own: int, rival: int, last: bool, has_rival: bool, rule: Rule) -> int:
    """For the first label to have m rows.

    The winner falls if it has fewer than m in all, or in some window where a rival has m. That
    takes removals and insertions, and a change that replaces a row is one of each.
    """
    removals, insertions = max(own - rule.size + 1, 0), 0 if last else max(rule.size - rival, 0)
    if insertions and not (rule.inserts and has_rival):
        return IMPOSSIBLE
    return max(removals, insertions) if rule.replaces else removals + insertions


@kernel
def line_radii(lines: Ints, whole: bool, rule: Rule) -> tuple[Ints, Ints]:
    """Each line's winner and radius. It is exact unless a window longer than the line is cheaper."""
    winners, radii = np.empty(len(lines), np.int64), np.zeros(len(lines), np.int64)
    for query in range(len(lines)):
        winners[query] = line_winner(lines[query], rule)[0]
        if winners[query] != ABSTAIN:
            costs, _, _, floor = window_costs(lines[query], whole, rule, winners[query])
            radii[query] = min(costs.min(), floor) - 1
    return winners, radii


@kernel
def ball_radii(counts: Ints, open_labels: bool, replaces: bool) -> tuple[Ints, Ints]:
    """Exact radii for the plurality of the rows within a fixed distance, from counts by label.

    A row added or removed closes the lead by one, and a row replaced by two. The winner also
    falls when none of its rows is left.
    """
    winners, radii = np.full(len(counts), ABSTAIN), np.zeros(len(counts), np.int64)
    for query in range(len(counts)):
        winner = int(counts[query].argmax())
        if counts[query, winner]:
            lead = least_lead(counts[query], winner, open_labels)
            halved = replaces and (open_labels or counts.shape[1] > 1)
            winners[query] = winner
            radii[query] = min(lead // 2 if halved else lead, counts[query, winner] - 1)
    return winners, radii
