import io
from datetime import date

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import fairpromote
from fairpromote.report import Batch
from fairpromote.report.formats.terminal import ROOM, print_batch
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions, score_policy, staff


def shown(report):
    console = Console(file=io.StringIO(), width=200)
    print_batch(Batch.of([report.results]), console)
    return "\n".join(" ".join(line.split()) for line in console.file.getvalue().splitlines())


def printed(table, **overrides):
    return shown(fairpromote.evaluate(decision_policy(**overrides), table))


def test_it_opens_with_the_verdict_and_the_worst_finding():
    lines = printed(decisions(White=(41, 68), Black=(9, 27), Asian=(10, 22)), name="2003").splitlines()
    assert lines[:3] == [
        'FAIL: the system does not meet the policy "2003"',
        "9 of 27 Black candidates were selected, 0.55 times the rate of White candidates; "
        "the policy asks for a ratio of at least 0.80.",
        "Findings: 2 fail, 1 pass.",
    ]
    assert "Black 9 of 27 0.333 0.553 0.30 to 0.92 0.023 fail" in lines
    assert "- Shortfall, in selections to equal rates: Asian 2.5, Black 5.2." in lines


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


def test_an_inconclusive_verdict_gives_its_reason_at_the_top():
    assert "Everybody is selected" in printed(decisions(a=(5, 5), b=(5, 5))).splitlines()[1]


def test_a_pass_that_rests_on_a_waiver_or_a_warning_says_so():
    waiver = {
        "metric": "selection_rate",
        "attribute": "group",
        "group": "b",
        "reason": "Under review",
        "owner": "HR",
    }
    table = decisions(a=(9, 10), b=(2, 10))
    text = printed(table, waivers=[waiver | {"expires": date(2999, 1, 1)}])
    assert text.startswith("PASS")
    assert text.splitlines()[1].startswith("Waived: 2 of 10")
    assert "- b: Waived until 2999-01-01 by HR: Under review" in text
    warned = printed(table, checks=[FOUR_FIFTHS | {"severity": "warn"}])
    assert warned.splitlines()[1].startswith("Not counted in the verdict: 2 of 10")


def test_a_long_table_puts_failures_first_and_counts_what_it_leaves_out():
    groups = {f"g{at:03}": (1 if at >= 50 else 9, 10) for at in range(100)}
    text = printed(decisions(**groups))
    assert text.count(" fail\n") == ROOM.rows
    assert "Not shown: 60 more (10 fail, 50 pass)" in text


def test_many_pools_are_summed_up_without_being_worked_out(monkeypatch):
    for costly in ("auditor.Audit.other_pool_findings", "summaries.overall_values"):
        monkeypatch.delattr(f"fairpromote.audit.{costly}")
    table = staff(2000).assign(team=np.arange(2000) // 20)
    report = fairpromote.evaluate(score_policy(pools="team"), table)
    text = shown(report)
    assert "100 pools by team. Only the combined finding counts" in text
    assert "Breslow-Day" in text


def test_the_one_failing_pool_among_many_is_named():
    fine = [decisions(a=(5, 10), b=(5, 10)).assign(team=f"t{at:03}") for at in range(99)]
    table = pd.concat([*fine, decisions(a=(8, 10), b=(2, 10)).assign(team="west")])
    assert printed(table, pools="team", per_pool=True).splitlines()[1].startswith("In pool west, 2 of 10")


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
