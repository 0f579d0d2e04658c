"""Whether selection differs across some categories by more than chance."""

import math

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.tables.labels import Labels

BEYOND_CHANCE = 0.05


def chance_of_gap(labels: Labels, people: Floats, selected: Floats) -> tuple[float, str]:
    """How often seats drawn by lot would leave some category this far from the rest; and the gap in words."""
    sizes = np.bincount(labels.codes + 1, people, len(labels.names) + 1)
    seats = np.bincount(labels.codes + 1, selected, len(sizes))
    everybody, rate, present = sizes.sum(), seats.sum() / max(sizes.sum(), 1), np.flatnonzero(sizes)
    if len(present) < 2 or not 0 < rate < 1:
        return 1, ""
    sizes, seats, names = sizes[present], seats[present], [["(blank)", *labels.names][at] for at in present]
    spread = np.sqrt(sizes * rate * (1 - rate) * (everybody - sizes) / (everybody - 1))
    away = np.maximum(np.abs(seats - sizes * rate) - 0.5, 0) / spread
    furthest = int(away.argmax())
    rest = (seats.sum() - seats[furthest]) / (everybody - sizes[furthest])
    gap = f"{seats[furthest] / sizes[furthest]:.0%} of {names[furthest]!r} are selected, and {rest:.0%} of the others"
    return math.erfc(away[furthest] / math.sqrt(2)) * (len(present) if len(present) > 2 else 1), gap
