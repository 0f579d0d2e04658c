"""Multinomial logistic regression by Newton's method, which raw counts do not slow down."""

import numpy as np

from fairpromote.arrays import Floats, Ints


def _log_chances(coefficients: Floats, columns: Floats) -> Floats:
    scores = coefficients @ columns
    scores -= scores.max(axis=0)
    return scores - np.log(np.exp(scores).sum(axis=0))


def _columns(x: Floats) -> Floats:
    # People run along the last axis, where numpy's loops are fast.
    return np.vstack([np.ones(len(x)), x.T])


class Softmax:
    """Minimises the weighted log loss plus, for each column, half its `penalty` times its squared slopes."""

    def __init__(self, x: Floats, label: Ints, weights: Floats, penalty: Floats) -> None:
        columns, classes = _columns(x), label.max() + 1
        truth = weights * (label == np.arange(classes)[:, None])
        # Two classes share one slope between them, half each. The floor pins what the loss leaves free.
        ridge = np.maximum(np.append(0, penalty * (2 if classes == 2 else 1)), 1e-10 * weights.sum())

        def assess(coefficients: Floats) -> tuple[float, Floats]:
            logs = _log_chances(coefficients, columns)
            return (ridge * coefficients**2).sum() / 2 - np.vdot(truth, logs), np.exp(logs)

        coefficients = np.zeros((classes, len(columns)))
        coefficients[:, 0] = np.log(truth.sum(axis=1) / weights.sum())
        loss, chances = assess(coefficients)
        for _ in range(100):
            slope = ((weights * chances - truth) @ columns.T + ridge * coefficients).ravel()
            move = np.linalg.solve(_curvature(columns, chances, weights, ridge), slope)
            start, before, length = coefficients, loss, 1.0
            while length > 1e-9:
                coefficients = start - length * move.reshape(start.shape)
                loss, chances = assess(coefficients)
                if loss <= before + 1e-9:
                    break
                length /= 2
            if slope @ move < 1e-4:
                break
        self._coefficients = coefficients

    def chances(self, x: Floats) -> Floats:
        return np.exp(_log_chances(self._coefficients, _columns(x))).T


def _curvature(columns: Floats, chances: Floats, weights: Floats, ridge: Floats) -> Floats:
    classes, width = len(chances), len(columns)
    curvature = np.diag(np.tile(ridge, classes))
    batch = max(1_000_000 // (classes * width), 1)
    for start in range(0, len(weights), batch):
        part = slice(start, start + batch)
        rooted = columns[:, part] * np.sqrt(weights[part])
        spread = (chances[:, None, part] * rooted).reshape(classes * width, -1)
        curvature -= spread @ spread.T
        own = spread @ rooted.T
        for at in range(0, classes * width, width):
            curvature[at : at + width, at : at + width] += own[at : at + width]
    return curvature
