"""What every model learns from, and how its output becomes a score and the years still to go."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairpromote import Bools, Floats, Ints, Scores, Training, signed_log
from fairpromote.plugins.predictors.fellow.options import FellowOptions

YEARS_TO_GO = "years_to_go"


@dataclass(frozen=True)
class FollowUp:
    """Each entry was watched for `wait` years, and was elected in the last of them or in none."""

    wait: Ints
    elected: Bools

    @classmethod
    def of(cls, training: Training, options: FellowOptions) -> "FollowUp":
        assert training.outcome is not None
        positive, horizon = training.outcome.positive, options.horizon
        if options.task == "already_fellow":
            return cls(np.ones(len(positive), dtype=np.int64), positive)
        assert training.targets is not None
        wait = training.targets["wait"].to_numpy(np.int64)
        elected = training.targets["elected"].to_numpy(bool)
        # Some mitigations relabel the outcome. The wait then follows the label, or they would do nothing.
        relabelled = positive != (elected & (wait <= horizon))
        if options.task == "eventual_fellows":
            return cls(np.where(relabelled, horizon + ~positive, wait), elected)
        wait = np.where(relabelled, np.where(positive, (horizon + 1) // 2, horizon), wait)
        elected = np.where(relabelled, positive, elected)
        # Elections are few, and even those beyond the lookahead show what a future Fellow looks like.
        longest = 2 * options.longest_wait
        return cls(np.minimum(wait, longest), elected & (wait <= longest))


def compressed(features: pd.DataFrame) -> pd.DataFrame:
    """Numbers on a log scale, since counts of papers and citations have long tails."""
    numbers = features.select_dtypes("number")
    return pd.concat([signed_log(numbers), features.drop(columns=numbers.columns)], axis=1)


def scores_from(output: Floats, options: FellowOptions) -> Scores:
    """`output` has a column of log odds for each year ahead; or one column, for the paper's two tasks."""
    if options.task == "already_fellow":
        return Scores(expit(output[:, 0]))
    if options.task == "eventual_fellows":
        years = output[:, 0]
        # Squeezed so that a score of a half or more means "within the horizon".
        return Scores(
            expit(options.horizon + 0.5 - years), extra={YEARS_TO_GO: np.clip(years, 1, options.longest_wait)}
        )
    # Years beyond any that were watched keep the last hazard that was.
    log_odds = output[:, np.minimum(np.arange(options.longest_wait), output.shape[1] - 1)]
    elected_by = -np.expm1(-np.cumsum(np.logaddexp(0, log_odds), axis=1))
    median = 1.0 + (elected_by < elected_by[:, -1:] / 2).sum(axis=1)
    return Scores(elected_by[:, options.horizon - 1], extra={YEARS_TO_GO: median})
