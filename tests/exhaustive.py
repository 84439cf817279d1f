"""Ground truth for tiny cases: try every attack, smallest first."""


def true_radius(start, neighbours, unchanged, limit):
    """The most changes after which `unchanged` always holds, up to `limit`; -1 if it fails now."""
    if not unchanged(start):
        return -1
    seen = frontier = {start}
    for changes in range(limit):
        frontier = {after for state in frontier for after in neighbours(state)} - seen
        if not all(map(unchanged, frontier)):
            return changes
        seen = seen | frontier
    return limit


def plurality_winner(votes):
    """The lowest of the commonest labels. None abstains."""
    cast = [vote for vote in votes if vote is not None]
    return min(cast, key=lambda label: (-cast.count(label), label), default=None)


def lower_median(votes):
    cast = sorted(vote for vote in votes if vote is not None)
    return cast[(len(cast) - 1) // 2] if cast else None


def one_voter_changes(choices):
    def neighbours(votes):
        for place in range(len(votes)):
            for choice in choices:
                yield tuple(sorted((*votes[:place], choice, *votes[place + 1 :]), key=str))

    return neighbours


def line_moves(threat, labels):
    """Every way to change one row, inserting anywhere."""

    def neighbours(line):
        shorter = [line[:place] + line[place + 1 :] for place in range(len(line))]
        if threat == "relabel":
            return [
                (*s[:p], label, *s[p:]) for p, s in enumerate(shorter) for label in (None, *labels)
            ]
        bases = {"remove": [], "add_remove": [line], "rewrite": [line, *shorter]}[threat]
        longer = [
            (*b[:p], label, *b[p:]) for b in bases for p in range(len(b) + 1) for label in labels
        ]
        return shorter + longer

    return neighbours
