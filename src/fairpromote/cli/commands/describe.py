from pathlib import Path
from typing import Annotated

import typer

from fairpromote.cli import reading
from fairpromote.cli.output import emit_page
from fairpromote.errors import InputError
from fairpromote.files import check_outputs


def command(
    table: Annotated[Path, typer.Argument(help="A .csv, .xlsx or other table.")],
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
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    day_first: reading.DayFirst = None,
    blank: reading.Blank = None,
    text: reading.Text = None,
    totals: reading.Totals = None,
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

    how = reading.from_flags(
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        day_first=day_first,
        blank=blank,
        text=text,
        totals=totals,
    )
    with reading.naming_flags():
        read = read_table(table, how, [*filter(None, [by]), *(column or ())])
        for name in text or ():
            read.column(name)
        read.sheet.notes[:] = map(reading.with_flags, read.sheet.notes)
        description = describe(read, by, column or (), ids or ())
    if report:
        save_page(describe_page(table.name, description, for_html=True), report)
    emit_page(describe_page(table.name, description))
