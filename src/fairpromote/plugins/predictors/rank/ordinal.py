"""The default model: a sequential logit on curved, robustly scaled features, with a standard for each pool."""

from enum import IntEnum

import numpy as np

from fairpromote import Encoder, Floats, People, key
from fairpromote.plugins.predictors.rank.ladder import Placing, Ranked, known_pools
from fairpromote.plugins.predictors.rank.sequential import FLAT, Climbs, Layout, fit_sequential

KNOTS = np.linspace(0, 1, 7)[1:-1]
MAX_STEP_PARAMETERS = 600
MAX_POOL_CELLS = 20_000_000
"""Beyond these, steps and pools differ in fewer ways, which bounds time and memory."""


class Block(IntEnum):
    INTERCEPT = FLAT
    SLOPE = 1
    FLAG = 2
    BEND = 3
    STEP_SLOPE = 4
    STEP_FLAG = 5
    STEP_BEND = 6
    POOL = 7
    POOL_STEP = 8
    POOL_SLOPE = 9


# Standard deviations in log-odds, for a standard deviation of the feature. 2.5 is the customary weak prior
# for a logistic slope; whatever departs from the shared straight line is expected to be smaller.
_GUESSES = np.array([0, 2.5, 1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25]) ** 2
_OF_STEP = {Block.SLOPE: Block.STEP_SLOPE, Block.FLAG: Block.STEP_FLAG, Block.BEND: Block.STEP_BEND}


class Basis:
    """Columns: a one, the scaled amounts, the flags and categories, and hinges that let each amount bend."""

    def __init__(self, ranked: Ranked) -> None:
        self._encoder = Encoder(ranked.features, log_skewed=True)
        x, is_amount = self._encoder.transform(ranked.features), self._encoder.is_amount
        self._flag_centre = x[:, ~is_amount].mean(axis=0)
        self._bends = []
        for amount in x[:, is_amount].T:
            knots = np.unique(np.quantile(amount, KNOTS))
            knots = knots[(knots > amount.min()) & (knots < amount.max())]
            # Less their own straight line, so that a slope means the same with the bends as without.
            line = np.linalg.lstsq(_line(amount), _hinges(amount, knots))[0]
            self._bends.append((knots, line))
        counts = (1, is_amount.sum(), (~is_amount).sum(), sum(len(knots) for knots, _ in self._bends))
        self.blocks = np.repeat([Block.INTERCEPT, Block.SLOPE, Block.FLAG, Block.BEND], counts).tolist()

    def __call__(self, people: People | Ranked) -> Floats:
        x, is_amount = self._encoder.transform(people.features), self._encoder.is_amount
        amounts = x[:, is_amount]
        # Flags keep their own units, or a rare one's prior would be all but flat.
        flags = (x[:, ~is_amount] - self._flag_centre) * self._encoder.spread[~is_amount]
        bends = [
            _hinges(amount, knots) - _line(amount) @ line
            for amount, (knots, line) in zip(amounts.T, self._bends, strict=True)
        ]
        return np.hstack([np.ones((len(x), 1)), amounts, flags, *bends])


def _line(amount: Floats) -> Floats:
    return np.column_stack([np.ones(len(amount)), amount])


def _hinges(amount: Floats, knots: Floats) -> Floats:
    return np.maximum(amount[:, None] - knots, 0)


def _layouts(blocks: list[int], steps: int, pools: int) -> tuple[Layout, Layout]:
    shared = dict(list(enumerate(blocks))[1:])
    own: dict[int, int] = {0: Block.INTERCEPT}
    for block, of_step in _OF_STEP.items():
        columns = [column for column in shared if shared[column] == block]
        if steps > 1 and steps * (len(own) + len(columns)) <= MAX_STEP_PARAMETERS:
            own |= dict.fromkeys(columns, of_step)
    layout = Layout.of(shared, own, steps)
    if pools < 2:
        return layout, Layout.of({}, {}, steps)
    slopes = {column: int(Block.POOL_SLOPE) for column in shared if shared[column] == Block.SLOPE}
    if pools * (1 + len(slopes) + steps) * len(layout.block) > MAX_POOL_CELLS:
        return layout, Layout.of({0: Block.POOL}, {}, steps)
    return layout, Layout.of({0: Block.POOL, **slopes}, {0: Block.POOL_STEP} if steps > 1 else {}, steps)


class Ordinal:
    def __init__(self, ranked: Ranked) -> None:
        self._levels, self._basis = ranked.levels, Basis(ranked)
        self._held, rung = np.unique(ranked.level, return_inverse=True)
        pools = ranked.pools.present() if ranked.pools else None
        self._pools = {key(name): code for code, name in enumerate(pools.names)} if pools else {}
        weights = ranked.weights
        if ranked.person is not None:  # twenty years of one person are not twenty people's worth of evidence
            weights = weights * len(np.unique(ranked.person)) / len(weights)
        climbs = Climbs(self._basis(ranked), rung, pools.codes if pools else np.zeros_like(rung), weights)
        layouts = _layouts(self._basis.blocks, len(self._held) - 1, len(self._pools))
        self.logit = fit_sequential(climbs, *layouts, _GUESSES)

    def place(self, people: People) -> Placing:
        chances = self.logit.chances(self._basis(people), known_pools(people, self._pools))
        return Placing.likeliest(chances, self._held, self._levels)
