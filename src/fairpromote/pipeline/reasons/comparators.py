"""People who got what somebody did not, on a record that is no better."""

import numpy as np

from fairpromote.arrays import Floats, Ints

MOST_COMPARATORS = 3
_NEAREST, _FURTHER = 12, 12
"""How many to weigh of those just below the person's record, and of those spread over the rest."""


def comparators(cases: Ints, granted: Ints, peers: Ints, merit: Floats, parts: Floats, person: Ints) -> Ints:
    """For each of `cases`, some of `granted` who share its `peers` and have no more `merit`; then -1.

    Those who lead on none of the `parts` come first, and then the nearest. `person` settles ties.
    """
    found = np.full((len(cases), MOST_COMPARATORS), -1)
    if not len(granted) or not len(cases):
        return found
    # One number that sorts by peers and then by merit. Rounded, since equal records may differ in the last bit.
    level = np.unique(np.round(merit, 9), return_inverse=True)[1]
    floor = peers.astype(np.int64) * len(merit)
    granted = granted[np.lexsort((person[granted], (floor + level)[granted]))]
    line = (floor + level)[granted]
    start, end = np.searchsorted(line, floor[cases]), np.searchsorted(line, (floor + level)[cases], "right")

    count = (end - start)[:, None]
    spread = _NEAREST + np.arange(_FURTHER) * np.maximum((count - 1 - _NEAREST) / (_FURTHER - 1), 1)
    back = np.hstack([np.broadcast_to(np.arange(_NEAREST), (len(cases), _NEAREST)), spread.astype(int)])
    weighed = granted[np.maximum(end[:, None] - 1 - back, 0)]
    leads = np.zeros(weighed.shape, dtype=bool)
    for part in parts.T:
        leads |= part[weighed] > part[cases, None] + 1e-9
    preference = np.where((back < count) & (person[weighed] != person[cases, None]), leads, 2)

    each = np.arange(len(cases))
    for place in range(MOST_COMPARATORS):
        best = preference.argmin(axis=1)
        chosen = weighed[each, best]
        found[:, place] = np.where(preference[each, best] < 2, chosen, -1)
        preference[person[weighed] == person[chosen, None]] = 2
    return found
