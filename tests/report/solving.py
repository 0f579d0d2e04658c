"""A reader with an integer program, who tries to work out each hidden count from the JSON report alone."""

import itertools

import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint, milp

import fairpromote

FATES = ("withdrew", "failed", "rejected", "selected")


def random_round(seed):
    """A small round with rare groups. By its seed it also has intersections, pools, a stage or periods."""
    random = np.random.default_rng(seed)
    size, extra = random.integers(60, 320), ("", "pool", "stage", "period")[seed % 4]

    def column(names, skew):
        return random.choice(names, size, p=random.dirichlet(np.full(len(names), skew)))

    rate = random.choice([0.06, 0.25, 0.5])
    fates = [0.04, 0.36, 0.6 * (1 - rate), 0.6 * rate] if extra == "stage" else [0, 0, 1 - rate, rate]
    table = pd.DataFrame(
        {
            "sex": column(["f", "m"], 6),
            "race": column(["p", "q", "r", "s", ""][: 4 + (seed % 5 == 0)], 1.2),
            "pool": column(list("ABCD"), 3) if extra == "pool" else "all",
            "period": column(["2024", "2025", "2026"], 4) if extra == "period" else "all",
            "fate": random.choice(FATES, size, p=fates),
        }
    )
    policy = {
        "extends": "four-fifths",
        "protected": {"sex": {}, "race": {}},
        "intersect_pairs": seed % 3 > 0,
        "predictor": {"name": "column", "decision": "chosen"},
        "suppress_below": int(random.choice([3, 5, 10])),
    }
    exam = {"name": "exam", "positive": ["yes"], "negative": ["no"], "withdrawn": ["withdrew"]}
    policy |= {
        "pool": {"pools": "pool"},
        "stage": {"stages": [exam]},
        "period": {"period": "period"},
        "": {},
    }[extra]
    sat = table["fate"].map({"withdrew": "withdrew", "failed": "no"}).fillna("yes")
    return table.assign(chosen=(table["fate"] == "selected").astype(int), exam=sat), policy


class Reader:
    """The unknowns are the people of each combination of groups, pool, period and fate."""

    def __init__(self, table, document):
        columns = ["sex", "race", "pool", "period", "fate"]
        values = [table[name].unique() for name in columns]
        self.kinds = pd.DataFrame(itertools.product(*values), columns=columns)
        sizes = table.groupby(columns).size().rename("people").reset_index()
        self.truth = self.kinds.merge(sizes, how="left")["people"].fillna(0).to_numpy()
        self.known, self.hidden, self.present = [np.ones(len(self.kinds))], {}, []
        self._read(document["systems"][0])

    def cell(self, attribute, group, pool=None, stage=None, period=None):
        """Those judged, and those of them who got through."""
        kinds, among = self.kinds, np.ones(len(self.kinds), dtype=bool)
        if attribute:
            parts = kinds[attribute.split(" × ")]
            among = (parts == "").any(axis=1) if group is None else (parts == group.split(" × ")).all(axis=1)
        for name, value in (("pool", pool), ("period", period)):
            among = among & ((kinds[name] == value) | (value is None))
        judged = FATES[2:] if stage == "decision" else FATES[1:]
        through = FATES[2:] if stage == "exam" else FATES[3:]
        return [(among & kinds["fate"].isin(fates)).to_numpy(float) for fates in (judged, through)]

    def _learn(self, key, *numbers):
        for which, (counted, number) in enumerate(zip(self.cell(*key), numbers, strict=True)):
            if number is None:
                self.hidden[(*key, ("size", "selected")[which])] = counted
            else:
                assert counted @ self.truth == number, key
                self.known.append(counted)

    def _read(self, system):
        own = "decision" if system["funnel"] else None
        self._learn((None, None, None, own, None), system["overall"]["size"], system["overall"]["selected"])
        for row in system["groups"]:
            self._learn((row["attribute"], row["group"], None, own, None), row["size"], row["selected"])
        for row in system["funnel"]:
            self._learn(
                (row["attribute"], row["group"], None, row["stage"], None), row["judged"], row["passed"]
            )
            if row["withdrew"] is not None and row["stage"] == "exam":
                members = self.kinds[row["attribute"].split(" × ")] == row["group"].split(" × ")
                self.known.append((members.all(axis=1) & (self.kinds["fate"] == "withdrew")).to_numpy(float))
        for f in (f for f in system["findings"] if f["group"] not in (None, "(withheld)")):
            where = f["pool"], f["stage"], f["period"]
            self._learn((f["attribute"], f["group"], *where), f["denominator"], f["numerator"])
            if f["reference_size"] is not None:
                self._learn(
                    (f["attribute"], f["reference"], *where), f["reference_size"], f["reference_numerator"]
                )
            if not any(where):
                self.present.append(self.cell(f["attribute"], f["group"])[0])

    def solved(self):
        """The hidden counts that can take only one value, of cells that have anybody in them."""
        known, present = np.unique(self.known, axis=0), np.array([p for p in self.present if p @ self.truth])
        facts = [
            LinearConstraint(known, known @ self.truth, known @ self.truth),
            LinearConstraint(present, lb=1),
        ]
        others = []

        def can_differ(counted):
            true = counted @ self.truth
            if any(counted @ other != true for other in others):
                return True
            for side in ({"lb": true + 1}, {"ub": true - 1}):
                found = milp(
                    0 * counted, constraints=[*facts, LinearConstraint(counted, **side)], integrality=1
                )
                if found.x is not None:
                    others.append(found.x.round())
                    return True
            return False

        peopled = [key for key in self.hidden if self.cell(*key[:5])[0] @ self.truth]
        return [key for key in peopled if not can_differ(self.hidden[key])]


def attempt(seed):
    """How many counts a round's report hides, and those of them that follow from the rest."""
    table, policy = random_round(seed)
    reader = Reader(table, fairpromote.evaluate(policy, table).to_dict())
    sizes = [counted @ reader.truth for key, counted in reader.hidden.items() if key[-1] == "size"]
    return sum(0 < size < policy["suppress_below"] for size in sizes), len(reader.hidden), reader.solved()
