"""The HTML report, for a reader who will never open a terminal."""

from collections.abc import Iterator
from functools import partial

from fairpromote.report import figures, outline, wording
from fairpromote.report.blocks import Grid, Item, Part, Remarks, Status, cell, section_part
from fairpromote.report.disclosure import disclosure_parts
from fairpromote.report.html import MAX_ROWS, Article, render_page
from fairpromote.report.system_tables import systems_part
from fairpromote.report.view import Batch, View

ROOM = outline.Room(rows=MAX_ROWS, pools=100)
_GROUP_COLUMNS = {
    "size": "people", "selected": "selected", "selection_rate": "selection rate", "positives": "positive outcome",
    "tpr": "true positive rate", "fpr": "false positive rate", "accuracy": "accuracy", "auc": "AUC",
    "mean_score": "mean score",
}  # fmt: skip
_TERMS = (
    "A ratio is a group's value divided by the reference group's. At 1 they are equal.",
    "An interval holds the values that chance alone could have turned into this result. Small groups have wide ones.",
    "p is how often chance alone would give a gap at least this large, if the groups were treated alike.",
    "A shortfall is how many more of a group would be selected at the two groups' common rate.",
    "With pools, groups are compared within each pool and the results are combined. The comparable share of a "
    "group is in pools that allow this, and a small Breslow-Day p says that the gap differs between pools.",
    "Inconclusive means that the data cannot show whether the policy is met. It is not a pass.",
    "This report says whether the system meets the policy. It is no legal opinion.",
)


def render_html(batch: Batch) -> str:
    articles = [_article(view) for view in batch.views]
    articles += [
        Article(p.file, (), "error", "This policy gave no verdict", p.message.split("\n"))
        for p in batch.unjudged
    ]
    if len(articles) > 1:
        rows = [(article.title, Status(article.verdict)) for article in articles]
        listing = [Part("Verdicts", [Grid(("policy", "verdict"), rows)])]
        articles.insert(0, Article("All policies", listing, batch.verdict, "The worst verdict decides"))
    return render_page(f"{batch.verdict.upper()}: {articles[0].title}", articles)


def _article(view: View) -> Article:
    headline = wording.outcome_phrase(view, unnamed="The system")
    parts = list(_parts(view))
    return Article(
        view.policy.name, parts, view.verdict, headline, wording.summary(view), outline.context(view)
    )


def _parts(view: View) -> Iterator[Part]:
    yield from outline.finding_parts(view, ROOM, partial(figures.gap_figure, view.policy))
    yield from disclosure_parts(view)
    yield Part("The counts", list(_counts(view)))
    if scores := list(figures.score_figures(view)):
        key = "A box spans a group's middle half, with a line at the median. Whiskers leave out a tenth at each end."
        yield Part("Scores", [key, *scores])
    for part in systems_part(view, MAX_ROWS, wide=True):
        yield Part(part.title, [*part.items[:2], *figures.frontier_figure(view), *part.items[2:]])
    yield from outline.outcome_part(view, ROOM)
    yield from (section_part(section, MAX_ROWS) for section in view.sections)
    by_group = [item for part in outline.left_out_part(view) for item in part.items]
    yield Part("Rows left out", [wording.rows_account(view.account) + ".", *by_group])
    yield Part("How to read this", [Remarks(_TERMS)])
    yield _provenance(view)


def _counts(view: View) -> Iterator[Item]:
    for attribute in view.policy.attributes:
        groups = [row for row in view.gated.groups if row["attribute"] == attribute]
        names = [name for name in _GROUP_COLUMNS if any(row.get(name) is not None for row in groups)]
        rows = [
            [
                row["group"] or "(unknown)",
                *("*" if row.get("suppressed") else _amount(row.get(name)) for name in names),
            ]
            for row in groups
        ]
        yield Grid([attribute, *(_GROUP_COLUMNS[name] for name in names)], rows, f"By {attribute}")


def _amount(value: float | None) -> str:
    return f"{value:,}" if isinstance(value, int) else cell(value)


def _provenance(view: View) -> Part:
    facts = view.provenance.facts
    files = [
        ("policy", facts["policy"]),
        ("data", facts["data"]),
        *(("also read", f) for f in facts["other_files"]),
    ]
    rows = [(role, f"{file['file'] or 'given in Python'}, SHA-256 {file['sha256']}") for role, file in files]
    versions = ", ".join(f"{name} {version}" for name, version in facts["versions"].items())
    rows += [
        ("system", view.gated.label),
        ("seed", str(facts["seed"])),
        ("date", facts["date"]),
        ("versions", versions),
    ]
    return Part("Provenance", [Grid(("item", "value"), rows, left=2)])
