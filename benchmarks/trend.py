"""How often the test of trend errs and its interval holds the truth, in seeded simulation."""

import sys

import numpy as np
from chance import labels, percent, requirements
from harness import print_table

from fairpromote.audit.auditor import Audit
from fairpromote.audit.observed import Observed
from fairpromote.cohort.groups import Attribute

SETTINGS = (
    # periods, people in each, the group's share, pools, whether the same people return
    (2, 100, 0.5, 0, False),
    (4, 60, 0.3, 0, False),
    (5, 1000, 0.1, 0, False),
    (20, 50, 0.3, 0, False),
    (6, 300, 0.3, 10, False),
    (6, 300, 0.3, 0, True),
)


def trends(rounds, periods, people, share, pools, returning, ratio, factor):
    """Everybody's rate drifts and the group grows, neither of which is a trend in the ratio."""
    asked = requirements(("sex",), pools, period="year", protected={"sex": {"reference": "0"}})
    random, time = np.random.default_rng([periods, people]), np.repeat(np.arange(periods), people)
    person, elapsed = np.tile(np.arange(people), periods), time / (periods - 1)
    for _ in range(rounds):
        luck, merit = random.random((2, people))[:, person] if returning else random.random((2, len(time)))
        group = (luck < share * (1 if returning else 0.7 + 0.6 * elapsed)) * 1
        chance = (
            (0.35 - 0.15 * elapsed) * (0.2 + 1.6 * merit) * (ratio * factor ** (time - time.mean())) ** group
        )
        pool = labels((merit * pools).astype(int), pools) if pools else None
        observed = Observed(random.random(len(time)) < chance, person=person if returning else None)
        attributes = {"sex": Attribute("sex", labels(group, 2), 0, 0.2)}
        (finding,) = Audit(asked, observed, attributes, pool, period=labels(time, periods)).findings
        if finding.trend:
            yield finding.trend


def rows(rounds):
    for setting in SETTINGS:
        periods, people, share, pools, returning = setting
        errors = (
            np.mean([each.p_value < 0.05 for each in trends(rounds, *setting, ratio, 1)])
            for ratio in (1, 0.6)
        )
        factor = 2 ** (1 / (periods - 1))
        moving = list(trends(rounds, *setting, 0.7, factor))
        covered = np.mean([each.interval[0] <= factor <= each.interval[1] for each in moving])
        found = np.mean([each.p_value < 0.05 for each in moving])
        kind = f"{pools} pools" if pools else "the same people" if returning else ""
        yield periods, f"{people:,}", f"{share:.0%}", kind, *map(percent, (*errors, covered, found))


if __name__ == "__main__":
    columns = ("Periods", "People in each", "Group's share", "With", "Errs, ratio 1", "Errs, ratio 0.6")
    print_table((*columns, "Covers a doubling", "Finds it"), rows(int(sys.argv[1]) if sys.argv[1:] else 1000))
