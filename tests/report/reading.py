"""A report as its reader sees it."""

import io

from rich.console import Console

import fairpromote
from fairpromote.report import Batch
from fairpromote.report.formats.terminal import print_batch
from tests.helpers import decision_policy


def shown(report):
    """The terminal's text, with single spaces."""
    console = Console(file=io.StringIO(), width=200)
    print_batch(Batch.of([report.results]), console)
    return "\n".join(" ".join(line.split()) for line in console.file.getvalue().splitlines())


def printed(table, **overrides):
    return shown(fairpromote.evaluate(decision_policy(**overrides), table))


def first_page(text):
    return text.split("\nDETAILS\n")[0]
