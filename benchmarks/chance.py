"""How often the verdict fails an even-handed round and catches an unfair one, in seeded simulation.

python benchmarks/chance.py [TABLE ...] [--rounds N]
"""

import argparse
import itertools
from collections import Counter

import numpy as np
from harness import print_table

from fairpromote.audit.auditor import Audit
from fairpromote.audit.notes import PoolsDisagree, PoolsOutOfBounds
from fairpromote.audit.observed import Observed
from fairpromote.audit.requirements import Requirements
from fairpromote.cohort.groups import Attribute
from fairpromote.cohort.outcome import Outcome
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels, cross

SHARES = {"sex": (0.5, 0.5), "race": (0.58, 0.13, 0.12, 0.12, 0.035, 0.015), "age": (0.7, 0.3)}
FOUR_FIFTHS = {"metric": "selection_rate", "ratio": {"min": 0.8}}
RATE = 0.25


def requirements(attributes, pools=False, checks=(FOUR_FIFTHS,), **keys):
    policy = {
        "protected": {name: {} for name in attributes},
        "intersect_pairs": True,
        "pools": ["pool"] if pools else [],
        "predictor": "column",
        "checks": list(checks),
    }
    return Requirements(Policy.model_validate(policy | keys))


def labels(codes, count):
    return Labels(codes, tuple(map(str, range(count))))


def people(random, asked, size, pools):
    """Their attributes, their pools, and each one's chance under an even-handed process."""
    groups = {
        name: labels(random.choice(len(SHARES[name]), size, p=SHARES[name]), len(SHARES[name]))
        for name in asked.policy.protected
    }
    pool, chance = None, np.full(size, RATE)
    if pools == "8 of uneven rates":
        # Women are more often in the pools that promote least, so the company-wide ratio misleads.
        place = np.clip(random.random(size) + 0.25 * (groups["sex"].codes - 0.5), 0, 0.999)
        pool = labels((8 * place).astype(int), 8)
        chance = np.linspace(0.05, 0.5, 8)[pool.codes]
    elif pools == "teams of six":
        pool = labels(np.arange(size) // 6, (size + 5) // 6)
        chance = random.uniform(0.05, 0.5, len(pool.names))[pool.codes]
    attributes = {
        name: Attribute(name, cross([groups[part] for part in parts]).present(), None, 0.2)
        for name, parts in asked.policy.attributes.items()
    }
    return attributes, pool and pool.present(), chance, groups


def audits(rounds, asked, size, pools=None, held_back=None):
    """`held_back` is an attribute, a group's code and that group's true ratio."""
    random = np.random.default_rng([size, len(asked)])
    for _ in range(rounds):
        attributes, pool, chance, groups = people(random, asked, size, pools)
        if held_back:
            name, code, ratio = held_back
            chance = chance * np.where(groups[name].codes == code, ratio, 1)
        yield Audit(asked, Observed(random.random(size) < chance), attributes, pool)


def percent(share):
    return f"{share:.1%}"


def failing(found):
    """The share that fails under the default, and under the bare four-fifths rule."""
    verdicts = np.array([(audit.verdict, audit.on_estimates.verdict) for audit in found])
    return tuple(map(percent, (verdicts == "fail").mean(axis=0)))


def even(rounds):
    """Even-handed rounds that fail: by default / by the bare four-fifths rule."""
    mixes = (("sex",), ("sex", "race"), ("sex", "race", "age"))

    def rows():
        for pools, size in itertools.product(
            (None, "8 of uneven rates", "teams of six"), (50, 150, 500, 5000, 50_000)
        ):
            few = rounds if size < 5000 else rounds // (2 if size == 5000 else 10)
            cells = (" / ".join(failing(audits(few, requirements(mix, pools), size, pools))) for mix in mixes)
            yield pools or "none", f"{size:,}", f"{few:,}", *cells

    print_table(
        ("Pools", "People", "Rounds", "Sex", "Sex, race and both", "Sex, race, age and their pairs"), rows()
    )


def power(rounds):
    """Unfair rounds that fail, with sex, race and their intersection checked."""
    settings = (
        ("Women", 500, ("sex", 0, 0.5), None),
        ("Women", 500, ("sex", 0, 0.5), "8 of uneven rates"),
        ("Women", 150, ("sex", 0, 0.5), None),
        ("Women", 2000, ("sex", 0, 0.7), None),
        ("A group of 13%", 2000, ("race", 1, 0.5), None),
    )
    rows = (
        (
            who,
            f"{size:,}",
            gap[2],
            pools or "none",
            *failing(audits(2 * rounds, requirements(("sex", "race"), pools), size, pools, gap)),
        )
        for who, size, gap, pools in settings
    )
    print_table(("Held back", "People", "True ratio", "Pools", "Caught", "By the bare rule"), rows)


def pools(rounds):
    """Rounds with one odds ratio in every pool that are told that pools differ, or that one is out of bounds."""

    def rows():
        for kind, size, ratio in itertools.product(
            ("teams of six", "8 of uneven rates"), (120, 600, 6000), (1, 0.5)
        ):
            random, asked, said = np.random.default_rng(size), requirements(("sex",), True), Counter()
            for _ in range(rounds):
                attributes, pool, chance, groups = people(random, asked, size, kind)
                odds = chance / (1 - chance) * np.where(groups["sex"].codes, 1, ratio)
                audit = Audit(asked, Observed(random.random(size) < odds / (1 + odds)), attributes, pool)
                said.update({type(note) for finding in audit.findings for note in finding.notes})
            stray = percent(said[PoolsOutOfBounds] / rounds) if ratio == 1 else "–"
            yield kind, f"{size:,}", ratio, percent(said[PoolsDisagree] / rounds), stray

    print_table(("Pools", "People", "Odds ratio", "Said to differ", "A pool named"), rows())


def metrics(rounds):
    """Even-handed rounds that fail a tight bound on each other kind of metric, with sex, race and both checked."""
    checks = {
        "tpr": {"ratio": {"min": 0.99}},
        "fpr": {"ratio": {"max": 1.01}},
        "f1": {"difference": {"max": 0.01}},
        "auc": {"difference": {"max": 0.01}},
        "average_precision": {"ratio": {"min": 0.99}},
        "brier": {"ratio": {"max": 1.01}},
        "mean_score": {"significance": {}},
    }

    def fails(metric, size, kind):
        asked = requirements(("sex", "race"), kind, [{"metric": metric, **checks[metric]}])
        random, failed = np.random.default_rng(size), 0
        for _ in range(rounds // 2):
            attributes, pool, chance, _ = people(random, asked, size, kind)
            score = 1 / (1 + (1 / chance - 1) * np.exp(1.5 * random.normal(size=size)))
            observed = Observed(score > 0.4, score, Outcome(random.random(size) < score))
            failed += Audit(asked, observed, attributes, pool).verdict == "fail"
        return percent(failed / (rounds // 2))

    settings = ((100, None), (1000, None), (1000, "8 of uneven rates"))
    rows = ((metric, *(fails(metric, *setting) for setting in settings)) for metric in checks)
    print_table(("Metric", "100 people", "1,000", "1,000 in 8 pools"), rows)


def forecasts(rounds):
    """What a report says of chance, beside what happens."""

    def rows():
        for mix, size, kind in (
            (("sex",), 200, None),
            (("sex",), 1000, None),
            (("sex",), 600, "teams of six"),
            (("sex",), 6000, "teams of six"),
            (("sex", "race"), 5000, "8 of uneven rates"),
            (("sex", "race"), 50_000, None),
        ):
            asked, few = requirements(mix, kind), rounds // (1 if size < 5000 else 4)
            said = [audit.chance for audit in audits(20, asked, size, kind)]
            seen = np.mean([audit.on_estimates.verdict == "fail" for audit in audits(few, asked, size, kind)])
            ratio = float(np.median([chance.detectable_ratio for chance in said]))
            # The report holds the round's overall rate fixed, so the unfair rounds here keep it too.
            unfair = (
                with_rate_kept(audit, ratio, seed)
                for seed, audit in enumerate(audits(few, asked, size, kind))
            )
            out = np.mean([chance.out_of_bounds for chance in said])
            yield (
                " and ".join(mix),
                f"{size:,}",
                kind or "none",
                percent(out),
                percent(seen),
                ratio,
                failing(unfair)[0],
            )

    columns = (
        "Attributes",
        "People",
        "Pools",
        "Out of bounds: said",
        "Seen",
        "Detectable ratio",
        "Caught at it",
    )
    print_table(columns, rows())


def with_rate_kept(audit, ratio, seed):
    random, women = np.random.default_rng(seed), audit.attributes["sex"].groups.codes == 0
    selected = audit.observed.selected
    rate = selected.mean()
    if audit.pools and len(audit.pools.names) < 10:
        rate = (np.bincount(audit.pools.codes, selected) / audit.pools.sizes)[audit.pools.codes]
    chance = rate * np.where(women, ratio, 1) * 2 / (1 + ratio)
    return Audit(
        audit.requirements, Observed(random.random(len(women)) < chance), audit.attributes, audit.pools
    )


TABLES = {table.__name__: table for table in (even, power, pools, metrics, forecasts)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    parser.add_argument("--rounds", type=int, default=1000)
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        print(f"\n{TABLES[name].__doc__}")
        TABLES[name](arguments.rounds)
