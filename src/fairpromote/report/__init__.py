"""A run's results as reports. The rest of the program uses only the names here."""

from fairpromote.report.batch import Batch, Unjudged
from fairpromote.report.formats import check_report_name, save_page
from fairpromote.report.formats.json import to_plain
from fairpromote.report.parts.description import describe_page
from fairpromote.report.parts.rows import rows_account
from fairpromote.report.report import Report

__all__ = [
    "Batch",
    "Report",
    "Unjudged",
    "check_report_name",
    "describe_page",
    "rows_account",
    "save_page",
    "to_plain",
]
