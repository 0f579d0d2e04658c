import io

import numpy as np
import pytest
from rich.console import Console

import fairpromote
from fairpromote.report import Batch
from fairpromote.report.formats.terminal import ROOM, print_batch
from tests.helpers import decision_policy, decisions, finding, score_policy, staff
from tests.report.reading import printed, shown


def test_a_table_gives_percentages_and_compares_no_group_with_itself():
    lines = printed(
        decisions(White=(41, 68), Black=(9, 27), Asian=(10, 22)), decide_on="estimate"
    ).splitlines()
    assert "Black 9 of 27 33.3% 0.55 0.30 to 0.92 0.023 5 fail" in lines
    assert "White 41 of 68 60.3% best-off" in lines
    assert any("against the best-off one, which here is White." in line for line in lines)


@pytest.mark.parametrize(
    ("selected", "ratio"), [(7999, "0.7999 times"), (8000, "0.80 times"), (8001, "0.8001 times")]
)
def test_rounding_never_moves_a_ratio_onto_its_bound(selected, ratio):
    assert ratio in printed(decisions(a=(10_000, 11_000), b=(selected, 11_000)))


def test_what_a_verdict_alone_does_not_say():
    table = decisions(
        **{"a": (500, 1000), "b": (430, 1000), "c": (9, 20), "d": (1, 4), "e": (0, 1), "": (3, 7)}
    )
    text = printed(table, exclude_below={"count": 2}, protected={"group": {"reference": "a"}})
    assert "Unknown group: 7 people (3 selected)" in text
    assert "under `exclude_below`: e." in text
    assert text.count("but its interval crosses the bound") == 1
    assert "b: The gap is within bounds, but statistically significant." in text
    assert "(flip-flop): d." in text


def test_a_long_table_puts_failures_first_and_counts_what_it_leaves_out():
    groups = {f"g{at:03}": (1 if at >= 50 else 9, 10) for at in range(100)}
    text = printed(decisions(**groups), decide_on="estimate")
    assert text.count(" fail\n") == ROOM.rows
    assert "Not shown: 60 more (10 fail, 50 pass)" in text


def test_many_pools_are_summed_up_without_being_worked_out(monkeypatch):
    for costly in ("auditor.Audit.other_pool_findings", "summaries.overall_values"):
        monkeypatch.delattr(f"fairpromote.audit.{costly}")
    table = staff(2000).assign(team=np.arange(2000) // 20)
    report = fairpromote.evaluate(score_policy(pools="team"), table)
    text = shown(report)
    assert "100 pools by team. The verdict is on all of them combined" in text
    assert "ratio within pools" in text


def test_failures_come_first_under_headings_of_their_own():
    checks = [{"metric": "selection_rate", "ratio": {"min": bound}} for bound in (0.3, 0.8)]
    details = printed(decisions(a=(80, 100), b=(40, 100)), checks=checks).split("DETAILS")[1]
    assert [line for line in details.splitlines() if line.startswith("[")] == [
        "[fail] Selection rate by group: a ratio of at least 0.80",
        "[pass] Selection rate by group: a ratio of at least 0.30",
    ]


def test_nobody_is_told_to_find_millions_of_people():
    report = fairpromote.evaluate(decision_policy(), decisions(a=(500, 1000), b=(401, 1000)))
    assert finding(report, group="b")["people_needed"] > 1_000_000
    assert "would settle it" not in shown(report)


def test_a_count_is_never_set_against_a_rate():
    checks = [{"metric": "selection_rate", "significance": {}}]
    text = printed(decisions(female=(983, 2745), male=(1170, 3000)), checks=checks)
    assert "983 of 2,745 female candidates (35.8%) were selected, against 1,170 of 3,000 (39.0%)" in text


def test_a_narrow_terminal_wraps_under_each_label():
    console = Console(file=io.StringIO(), width=60, force_terminal=True, color_system=None)
    print_batch(
        Batch.of([fairpromote.evaluate(decision_policy(), decisions(a=(80, 100), b=(40, 100))).results]),
        console,
    )
    point = console.file.getvalue().split("What matters most\n")[1].split("\n\n")[0].splitlines()
    assert len(point) > 5
    assert all(line.startswith("  ") and len(line) <= 60 for line in point[2:])


def test_alternatives_drops_ties_and_the_outcome():
    table = staff(300).assign(score=lambda t: t["score"].round(1).mask(t.index < 4))
    predictor = {"name": "column", "score": "score", "missing": "drop"}
    policy = score_policy(predictor=predictor, selection={"seats": 100}, alternatives=["group_cutoffs"])
    text = shown(fairpromote.evaluate(policy, table))
    dropped = table["group"][:4].value_counts().sort_index()
    assert (
        f"Blank score, by group: {', '.join(f'{name} {count}' for name, count in dropped.items())}." in text
    )
    assert "lottery" in text
    assert "Group-aware, which the law often forbids: group_cutoffs." in text
    assert "met by construction" in text
    judged = table[4:].query("group == 'b'")["promoted"]
    assert f"group b {judged.sum()} of {len(judged)}" in text
