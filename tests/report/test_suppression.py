"""Each test plays a reader who tries to work out what a report withholds."""

import io
import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics  # noqa: F401  (a page loads it, and provenance lists what is loaded)
from rich.console import Console

import fairpromote
from fairpromote.report import Batch, formats
from fairpromote.report.formats.terminal import print_batch
from fairpromote.report.privacy.mask import masked_drops
from fairpromote.report.view import View
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions, finding, findings, score_policy, staff

LEAST = 5


def people(columns, cells):
    rows = [(*names, int(at < chosen)) for names, (chosen, size) in cells.items() for at in range(size)]
    return pd.DataFrame(rows, columns=[*columns, "chosen"])


def everything_shown(report):
    """Every format, without the hash of the data and the time."""
    console = Console(file=io.StringIO(), width=200)
    print_batch(Batch.of([report.results]), console)
    batch = Batch([View(report.results)])
    texts = [formats.as_text(batch, name) for name in formats.BY_EXTENSION.values()]
    texts += [console.file.getvalue(), report.to_frame().to_csv(), repr(report.to_dict()), repr(report)]
    return [re.sub(r"[0-9a-f]{64}|\d{4}-\d\d-\d\dT[\d:]+", "", text) for text in texts]


def published(document):
    """The attribute, group and pool of every cell whose size the report gives."""
    system = document["systems"][0]
    cells = {(row["attribute"], row["group"], None) for row in system["groups"] if row["size"] is not None}
    for found in (f for f in system["findings"] if f["group"]):
        for name, size in (("group", "size"), ("reference", "reference_size")):
            if found[size] is not None:
                cells.add((found["attribute"], found[name], found["pool"]))
    return cells


@pytest.mark.parametrize("seed", range(18))
def test_no_small_cell_follows_from_the_published_ones(seed):
    random = np.random.default_rng(seed)
    size, pooled = random.integers(60, 900), seed % 2

    def column(names, skew):
        return random.choice(names, size, p=random.dirichlet(np.full(len(names), skew)))

    table = pd.DataFrame(
        {
            "sex": column(["f", "m", "x", ""], 1.5),
            "race": column(["p", "q", "r", "s", ""], 1.5),
            "band": column(["u", "v"], 3),
            "pool": column(list("ABCDE"), 2),
            "chosen": random.integers(2, size=size),
        }
    )
    policy = decision_policy(
        protected={name: {} for name in (("sex", "band") if pooled else ("sex", "race", "band"))},
        intersect_pairs=seed % 3 > 0,
        pools=["pool"] if pooled else [],
    )
    report = fairpromote.evaluate(policy | {"suppress_below": LEAST}, table)
    assert report.verdict == fairpromote.evaluate(policy, table).verdict

    def members(attribute, group, pool):
        parts = table[attribute.split(" × ")]
        own = (parts == "").any(axis=1) if group is None else (parts == group.split(" × ")).all(axis=1)
        return (own & ((table["pool"] == pool) | (pool is None))).to_numpy(float)

    # The reader is granted more than the report says: exactly which combinations are empty.
    known = np.array([np.ones(size), *(members(*cell) for cell in published(report.to_dict()))])
    _, singular, basis = np.linalg.svd(known, full_matrices=False)
    basis, small = basis[singular > 1e-8], 0
    for attribute, parts in report.results.policy.attributes.items():
        groups = [" × ".join(names) for names in table[list(parts)].drop_duplicates().to_numpy()]
        for group, pool in itertools.product([*groups, None], [None, *("ABCDE" if pooled else "")]):
            cell = members(attribute, group, pool)
            if 0 < cell.sum() < LEAST:
                small += 1
                assert np.linalg.norm(cell - basis.T @ (basis @ cell)) > 1e-4, (attribute, group, pool)
    assert small or not View(report.results).gated.mask


def test_two_cohorts_that_differ_only_in_hidden_cells_give_the_same_reports():
    def report(moved):
        cells = {
            ("f", "p"): (50, 100), ("m", "p"): (70, 100), ("f", "t"): (40, 90), ("m", "t"): (55, 95),
            ("f", "q"): (1 - moved, 3 + moved), ("m", "q"): (5 + moved, 30 - moved),
            ("f", "r"): (6 + moved, 20 - moved), ("m", "r"): (7 - moved, 25 + moved),
        }  # fmt: skip
        table = people(["sex", "race"], cells)
        table = table.assign(promoted=table["chosen"], score=table["chosen"] * 1.0)
        checks = [FOUR_FIFTHS, {"metric": "selection_rate", "difference": {"max": 0.1}}]
        stated = {"protected": {"sex": {}, "race": {}}, "intersect_pairs": True, "disclosure": "nyc-ll144"}
        alternatives = [{"label": "again", "selection": {"cutoff": 0.7}}]
        policy = score_policy(
            **stated, checks=checks, decide_on="estimate", alternatives=alternatives, suppress_below=LEAST
        )
        return fairpromote.evaluate(policy, table)

    one, other = report(0), report(1)
    assert everything_shown(one) == everything_shown(other)
    hidden = {row["group"] for row in one.to_dict()["systems"][0]["groups"] if row["size"] is None}
    assert hidden == {"f × q", "m × q", "f × r", "m × r"}
    assert finding(one, group="f × p", kind="ratio")["ratio"] == pytest.approx(50 / 70)


def test_a_hidden_best_group_is_not_given_away_by_the_others_ratios():
    def report(tiny, next_smallest):
        table = decisions(a=(30, 100), b=(35, 100), c=next_smallest, d=tiny)
        return fairpromote.evaluate(decision_policy(suppress_below=LEAST, decide_on="estimate"), table)

    one, other = report((3, 4), (5, 20)), report((2, 3), (6, 21))
    assert everything_shown(one) == everything_shown(other)
    shown = finding(one, group="a")
    assert (shown["numerator"], shown["ratio"], shown["p_value"], shown["verdict"]) == (
        30,
        None,
        None,
        "fail",
    )


@pytest.mark.parametrize(
    ("groups", "hidden"),
    [
        ({"a": (9, 20), "b": (1, 3)}, "ab"),
        ({"a": (9, 20), "b": (5, 12), "c": (1, 2), "d": (1, 2)}, "bcd"),  # together still only four
        ({"a": (9, 20), "b": (5, 12), "c": (1, 3), "d": (1, 3)}, "cd"),
        ({"a": (19, 30), "b": (5, 12), "c": (0, 8), "d": (0, 3)}, "bd"),  # c and d would total none selected
        ({"a": (9, 20), "b": (2, 5)}, ""),
    ],
)
def test_the_complement_is_the_least_that_protects(groups, hidden):
    report = fairpromote.evaluate(decision_policy(suppress_below=LEAST), decisions(**groups))
    assert (
        "".join(row["group"] for row in report.to_dict()["systems"][0]["groups"] if not row["size"]) == hidden
    )


def test_holms_adjustment_does_not_hand_on_a_hidden_p_value():
    table = decisions(a=(60, 100), b=(42, 100), c=(0, 4), d=(7, 12), e=(46, 110), f=(22, 52))
    policy = decision_policy(
        protected={"group": {"reference": "a"}}, checks=[{"metric": "selection_rate", "significance": {}}]
    )
    plain = fairpromote.evaluate(policy, table)
    assert finding(plain, group="f")["p_holm"] == pytest.approx(3 * finding(plain, group="c")["p_value"])
    shown = finding(fairpromote.evaluate(policy | {"suppress_below": LEAST}, table), group="f")
    assert (shown["p_holm"], shown["p_value"]) == (None, finding(plain, group="f")["p_value"])


def test_the_combined_ratio_fits_many_splits_between_hidden_pools():
    cells = {("A", "a"): (20, 30), ("A", "b"): (1, 3), ("B", "a"): (15, 40), ("B", "b"): (9, 30)}
    policy = decision_policy(protected={"group": {"reference": "a"}}, pools="pool", suppress_below=LEAST)
    report = fairpromote.evaluate(policy, people(["pool", "group"], cells))
    (shown,) = report.to_dict()["systems"][0]["findings"]
    assert {shown[name] for name in ("z", "shortfall", "breslow_day_p", "p_value", "difference")} == {None}

    n, x, m, y = np.meshgrid(range(1, LEAST), range(LEAST), range(1, 70), range(36), indexing="ij")
    own = x * m / (n + m) + (10 - x) * (70 - m) / (103 - n - m)
    other = y * n / (n + m) + (35 - y) * (33 - n) / (103 - n - m)
    fits = (x <= n) & (y <= m) & (35 - y <= 70 - m) & (np.round(own / other, 2) == shown["ratio"])
    assert len(set(zip(n[fits], x[fits], strict=True))) >= 10  # of the 14 that a small cell can be


def test_a_pool_without_small_cells_is_shown_and_a_lone_hidden_one_gets_company():
    cells = {
        (pool, group): (size // 2, size)
        for pool, size in zip("ABC", (40, 30, 20), strict=True)
        for group in "ab"
    }
    cells |= {("D", "a"): (4, 9), ("D", "b"): (1, 2)}
    policy = decision_policy(pools="pool", per_pool=True, suppress_below=LEAST)
    found = fairpromote.evaluate(policy, people(["pool", "group"], cells)).to_dict()["systems"][0]["findings"]
    assert {f["pool"] for f in found if f["size"] is None} == {"C", "D"}
    assert {f["pool"] for f in found if f["size"]} == {None, "A", "B"}


def test_drops_details_notes_and_sections_are_withheld():
    table = staff(300, "abc")
    table.loc[table.index[:3], "group"] = "d"
    table.loc[table.index[table["group"] == "a"][:2], "score"] = np.nan
    predictor = {"name": "column", "score": "score", "missing": "drop"}
    policy = score_policy(predictor=predictor, alternatives=["group_cutoffs"])
    plain = fairpromote.evaluate(policy, table, explain=True).to_dict()
    assert plain["dropped_by_group"]["blank score"] == {"group": {"a": 2}}
    assert plain["systems"][1]["details"]
    assert any(section["by_group"] for section in plain["sections"])

    hidden = fairpromote.evaluate(policy | {"suppress_below": LEAST}, table, explain=True).to_dict()
    assert hidden["dropped_by_group"] == {"blank score": {}}
    assert hidden["systems"][1]["details"] == []
    assert not any(section["by_group"] for section in hidden["sections"])
    assert [f["size"] for f in hidden["outcome"]["findings"]].count(None) == 2
    assert "d" in {change["group"] for s in plain["comparison"]["systems"] for change in s["changes"]}
    assert "d" not in {change["group"] for s in hidden["comparison"]["systems"] for change in s["changes"]}


def test_small_drops_are_merged_with_a_complement():
    assert masked_drops({"g": {"a": 40, "b": 9, "c": 2}, "g × h": {"a × x": 51}}, LEAST) == {
        "g": {"a": 40, "(withheld)": 11}
    }


def test_a_system_on_slightly_other_people_shows_no_counts():
    table = staff(200)
    table.loc[0, "effort"] = np.nan
    other = {"label": "other", "predictor": {"name": "column", "score": "effort", "missing": "drop"}}
    systems = fairpromote.evaluate(score_policy(alternatives=[other], suppress_below=LEAST), table).to_dict()[
        "systems"
    ]
    assert all(row["size"] for row in systems[0]["groups"])
    assert not any(
        row["size"] for row in (*systems[1]["groups"], *systems[1]["findings"], systems[1]["overall"])
    )


def test_a_suppressed_report_serves_as_a_baseline(tmp_path):
    policy, table = (
        decision_policy(suppress_below=LEAST),
        decisions(a=(50, 100), b=(30, 90), c=(4, 10), d=(1, 3)),
    )
    fairpromote.evaluate(policy, table).save(tmp_path / "before.json")
    assert json.loads((tmp_path / "before.json").read_text())["suppress_below"] == LEAST
    again = fairpromote.evaluate(policy, table, baseline=tmp_path / "before.json")
    assert finding(again, group="b")["baseline_value"] == pytest.approx(2 / 3)
    assert finding(again, group="d")["baseline_value"] is None


def test_one_person_with_many_rows_is_still_a_small_cell():
    table = decisions(a=(50, 100), b=(30, 90), c=(9, 20), d=(7, 20))
    table = table.assign(id=np.where(table["group"] == "d", 999, table.index % 50), year=table.index % 2)
    policy = decision_policy(data={"id": "id", "duplicates": "keep"}, pools="year", suppress_below=LEAST)
    assert published(fairpromote.evaluate(policy, table).to_dict()) == {
        ("group", "a", None),
        ("group", "b", None),
    }


def test_a_small_groups_verdict_is_withheld_since_it_would_tell_its_selections():
    def report(tiny, next_smallest):
        table = decisions(a=(50, 100), b=(20, 100), c=next_smallest, d=tiny)
        policy = decision_policy(protected={"group": {"reference": "a"}}, suppress_below=LEAST)
        return fairpromote.evaluate(policy, table)

    none, some = report((0, 2), (16, 30)), report((1, 2), (15, 30))
    assert everything_shown(none) == everything_shown(some)
    assert [finding(none, group=name)["verdict"] for name in "bcd"] == ["fail", "pass", "withheld"]


def test_a_withheld_verdict_that_decides_still_fails_the_build():
    table = decisions(a=(50, 100), b=(48, 100), c=(3, 6), d=(0, 3))
    report = fairpromote.evaluate(decision_policy(suppress_below=LEAST, decide_on="estimate"), table)
    assert report.verdict == finding(report, group="(withheld)")["verdict"] == "fail"
    batch = Batch.of([report.results])
    assert 'failures="1"' in formats.as_text(batch, "junit")
    assert len(json.loads(formats.as_text(batch, "sarif"))["runs"][0]["results"]) == 1
    assert "run this privately" in formats.as_text(batch, "markdown")


def test_adjusted_figures_give_no_counts_beside_hidden_cells():
    table = staff(600, "abc").assign(chosen=lambda t: t["promoted"])
    table.loc[:2, "group"] = "d"
    policy = decision_policy(
        protected={"group": {"reference": "a"}}, controls=["skill"], suppress_below=LEAST
    )
    found = {f["group"]: f["adjusted"] for f in findings(fairpromote.evaluate(policy, table))}
    (shown,) = filter(None, found.values())
    assert found["d"] is None
    assert {shown[name] for name in ("selected", "compared", "expected", "p_value")} == {None}
    assert (shown["ratio"], shown["shortfall"]) == (round(shown["ratio"], 2), round(shown["shortfall"]))


def test_who_is_best_off_does_not_tell_that_nobody_in_a_tiny_group_was_selected():
    def shown(tiny, other):
        table = decisions(a=(40, 400), b=(38, 400), other=(other, 60), tiny=(tiny, 3))
        report = fairpromote.evaluate(decision_policy(suppress_below=5), table)
        return (
            report.verdict,
            report.to_dict()["systems"][0]["findings"],
            report.to_markdown().splitlines()[:30],
        )

    assert shown(tiny=0, other=6) == shown(tiny=1, other=5)
