import re
from pathlib import Path
from typing import Annotated

import typer

from fairpromote.cli import options
from fairpromote.cli.output import emit_page
from fairpromote.errors import DataError, InputError
from fairpromote.files import check_outputs


def command(
    table: Annotated[Path, typer.Argument(help="A .csv, .tsv, .xlsx, .parquet or .jsonl file.")],
    by: Annotated[
        str | None, typer.Option("--by", metavar="COLUMN", help="Also describe each group.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option("--report", help="Write an .html page, with histograms and densities.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option("--column", help="Describe only this. Repeatable.")
    ] = None,
    ids: Annotated[
        list[str] | None, typer.Option("--id", help="A column whose values are never shown.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", help="A column of categories (data.text).")
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2026 (data.day_first)."),
    ] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    blank: options.Blank = None,
    totals: options.Totals = None,
) -> None:
    """Summarise a table: counts, gaps, means, deviations, percentiles, covariance and correlation.

    \b
    Example:
      fairpromote describe staff.xlsx --by gender --report staff.html
    """
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: describe writes HTML. Give --report a name that ends in .html.")
    check_outputs([report] if report else [], [table])

    from fairpromote.cohort.description import describe
    from fairpromote.report import describe_page, save_page
    from fairpromote.tables.reading import read_table

    reading = options.reading(sheet, decimal, blank, totals).model_copy(
        update={"text": text, "day_first": day_first}
    )
    try:
        read = read_table(table, reading, [*filter(None, [by]), *(column or ())])
        for name in text or ():
            read.column(name)
        description = describe(read, by, column or (), ids or ())
    except DataError as error:
        raise DataError(_with_flags(str(error))) from None
    if report:
        save_page(describe_page(table.name, description, for_html=True), report)
    emit_page(describe_page(table.name, description))


def _with_flags(message: str) -> str:
    """The reader's advice names a policy's keys, and here there is no policy."""
    message = message.replace("Set `data.day_first` to true or false", "Give --day-first or --month-first")
    return re.sub(r"`data\.(sheet|decimal|blank|totals|text):?", r"`--\1", message)
