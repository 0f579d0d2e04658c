import pytest

import fairpromote
from fairpromote.report.privacy import small_cells
from tests.report.solving import Reader, attempt, random_round


@pytest.mark.parametrize("seed", range(16))
def test_no_hidden_size_or_selection_follows_from_what_is_shown(seed):
    assert attempt(seed)[2] == []


def test_the_reader_solves_a_report_that_hides_only_its_small_cells(monkeypatch):
    monkeypatch.setattr(small_cells._Tables, "hide", lambda tables: tables.small)
    table, policy = random_round(8)
    assert Reader(table, fairpromote.evaluate(policy, table).to_dict()).solved()
