import dataclasses
import typing
from datetime import date

import pytest

import fairpromote
from fairpromote.audit.notes import Note
from fairpromote.pipeline.notes import MitigationSaid, RunNote, SystemNote
from fairpromote.policy.checks import Waiver
from fairpromote.report.privacy.mask import without_numbers
from fairpromote.report.words.notes import finding_note, run_note
from tests.helpers import score_policy, staff

WAIVER = Waiver(metric="tpr", attribute="a", group="g", reason="r", owner="o", expires=date(2999, 1, 1))
EXAMPLES = {str: "name", int: 777, float: 0.777, bool: True, Waiver: WAIVER}


def example(kind):
    """A value of this type."""
    if kind in EXAMPLES:
        return EXAMPLES[kind]
    if dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        values = {field.name: example(hints[field.name]) for field in dataclasses.fields(kind)}
        return kind(**values | {name: 0.2 for name in ("max_unknown", "max_drop") if name in values})
    first = typing.get_args(kind)[0]
    if typing.get_origin(kind) is typing.Literal:
        return first
    if typing.get_origin(kind) is tuple:
        return tuple(example(part) for part in typing.get_args(kind) if part is not ...)
    return example(first)


@pytest.mark.parametrize("kind", Note.__subclasses__())
def test_every_note_of_a_finding_has_words_and_can_lose_its_numbers(kind):
    assert finding_note(example(kind)).endswith((".", WAIVER.reason))
    hidden = finding_note(without_numbers(example(kind)))
    assert not any(figure in hidden for figure in ("77", "78", "nan"))


@pytest.mark.parametrize("kind", typing.get_args(SystemNote | RunNote))
def test_every_note_of_a_run_has_words(kind):
    assert isinstance(run_note(example(kind)), str)


def test_a_mitigations_own_sentences_are_printed_as_it_wrote_them():
    alternatives = [{"label": "strict", "selection": {"cutoff": 0.7}}]
    results = fairpromote.evaluate(score_policy(alternatives=alternatives), staff()).results
    results.systems[1].notes[:] = [
        MitigationSaid("Use 15.3 × rating + 2 × test.", 2, 5),
        MitigationSaid("Use 9.1 × rating + 3 × test.", 1, 5),
    ]
    text = fairpromote.Report(results).to_markdown()
    assert "strict: In 2 of 5 folds: Use 15.3 × rating + 2 × test." in text
    assert "strict: In 1 of 5 folds: Use 9.1 × rating + 3 × test." in text
