"""Fields from titles: a pretrained BERT-family encoder under a softmax layer that the user trains."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from scipy.special import softmax
from sklearn.model_selection import cross_val_predict

from fairpromote import (
    DataError,
    Floats,
    InputError,
    Labels,
    as_text,
    listing,
    logistic_regression,
    read_table,
    read_utf8,
    stratified_folds,
)
from fairpromote.plugins.predictors.fellow.encoder import TitleEncoder
from fairpromote.plugins.predictors.fellow.fields import MAX_FIELDS
from fairpromote.plugins.predictors.fellow.options import FellowOptions
from fairpromote.plugins.predictors.fellow.records import open_table, read_years
from fairpromote.plugins.predictors.fellow.trajectories import Timeline

FOLDS = 5
_SAME_ENCODER = 0.999
"""The least cosine between fingerprints. Other hardware rounds differently."""


class FieldClassifier(BaseModel):
    """Stored as JSON: names and numbers, with nothing to run."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
    version: Literal[1] = 1
    encoder: str
    """A model's name on the Hugging Face Hub, or a folder."""
    revision: str | None = None
    """The encoder's commit on the Hub. A folder has none, nor has a file from before this was recorded."""
    fingerprint: list[float] | None = None
    """The encoder's vector for a fixed title, by which a folder that was changed is noticed."""
    fields: list[str]
    weights: list[list[float]]
    intercepts: list[float]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        counts = {len(self.fields), len(self.weights), len(self.intercepts)}
        widths = set(map(len, self.weights))
        if self.fingerprint:
            widths.add(len(self.fingerprint))
        if len(self.fields) < 2 or len(counts) > 1 or len(widths) > 1:
            raise ValueError("it needs as many weights and an intercept for each of two fields or more")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(read_utf8(path))
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise InputError(
                f"{path}: not a field classifier ({cause}). Write one with `fairpromote fields`."
            ) from None

    def scores(self, titles: pd.Series) -> Floats:
        """Each title's chance of each field."""
        encoder = TitleEncoder(self.encoder, self.revision)
        probed = encoder.fingerprint()
        changed = len(probed) != len(self.weights[0])
        if changed or (self.fingerprint and np.dot(probed, self.fingerprint) < _SAME_ENCODER):
            raise InputError(
                f"{self.encoder} is not the encoder that the field classifier was trained on. Train it again."
            )
        return softmax(encoder.encode(titles) @ np.transpose(self.weights) + self.intercepts, axis=1)


def _titles(cells: pd.Series) -> pd.Series:
    return as_text(cells).fillna("").str.strip()


def read_labelled(path: Path, title: str, field: str, until: int | None) -> tuple[pd.Series, Labels]:
    """The rows that have both a title and a field, in an order that does not depend on the file's."""
    table = read_table(path, expected=(field, title, "year"))
    usable = (_titles(table.cells(title)) != "").to_numpy() & table.labels(field).known
    table = table.take(np.flatnonzero(usable))
    if until is not None:
        table = table.take(np.flatnonzero(read_years(table, "year") <= until))
    titles, fields = _titles(table.cells(title)), table.labels(field)
    place = f"{table.sheet.name}, column {field!r}"
    if not 2 <= len(fields.names) <= MAX_FIELDS:
        raise DataError(
            f"{place}: the titles are in {len(fields.names):,} fields. Label them with 2 to {MAX_FIELDS}."
        )
    rows = (
        pd.DataFrame({"title": titles, "code": fields.codes}).drop_duplicates().sort_values(["title", "code"])
    )
    fields = Labels(rows["code"].to_numpy(), fields.names)
    if rare := [name for name, size in zip(fields.names, fields.sizes, strict=True) if size < FOLDS]:
        raise DataError(
            f"{place}: too few titles for {listing(rare)}. Give each field {FOLDS} or more, or join some."
        )
    return rows["title"].reset_index(drop=True), fields


def train_classifier(
    titles: pd.Series, fields: Labels, encoder: TitleEncoder
) -> tuple[FieldClassifier, float]:
    """The classifier, and its accuracy on titles that it was not trained on."""
    vectors = encoder.encode(titles).astype(float)

    # Encoders differ in how far apart they put titles, and the penalty should not.
    spread = max(float(np.sqrt(vectors.var(axis=0).sum())), 1e-9)
    model = logistic_regression(C=3, max_iter=2000)
    folds = stratified_folds(fields.codes, pd.factorize(titles)[0], FOLDS, 0)
    accuracy = np.mean(cross_val_predict(model, vectors / spread, fields.codes, cv=folds) == fields.codes)
    model.fit(vectors / spread, fields.codes)
    weights, intercepts = model.coef_ / spread, model.intercept_
    if len(fields.names) == 2:
        weights, intercepts = np.vstack([0 * weights, weights]), np.append(0, intercepts)
    classifier = FieldClassifier(
        encoder=encoder.name,
        revision=encoder.revision,
        fingerprint=encoder.fingerprint(),
        fields=list(fields.names),
        weights=weights.tolist(),
        intercepts=intercepts.tolist(),
    )
    return classifier, float(accuracy)


def papers_by_title(options: FellowOptions, timeline: Timeline) -> pd.DataFrame:
    """author, year, field and papers, with each paper shared among the fields by its scores."""
    assert options.papers
    assert options.authorships
    assert options.field_classifier
    classifier = FieldClassifier.read(options.field_classifier)
    authors, last_year, reading = timeline.authors, timeline.last_year, timeline.records.reading
    table = open_table(options.papers, reading, "paper_id", "year", "title")
    papers = pd.DataFrame({"paper": table.ids("paper_id"), "title": _titles(table.cells("title"))})
    papers["year"] = read_years(table, "year").astype(np.int64)
    if (repeated := papers["paper"].duplicated().to_numpy()).any():
        table.refuse("paper_id", repeated, "is there twice. List each paper once.")
    table = open_table(options.authorships, reading, "paper_id", "author_id")
    written = pd.DataFrame({"paper": table.ids("paper_id"), "author": table.ids("author_id")})
    usable = papers[(papers["year"] <= last_year) & (papers["title"] != "")]
    written = written[written["author"].isin(authors)].drop_duplicates().merge(usable)
    if written.empty:
        raise DataError(
            f"{options.authorships}: it links no title of {last_year} or before with an author of the careers. "
            "Write the ids alike in all three files."
        )
    written = written.sort_values(["author", "paper"], ignore_index=True)
    code, titles = pd.factorize(written["title"])
    scores = classifier.scores(pd.Series(titles))[code]
    shares = pd.DataFrame(scores, columns=classifier.fields)
    totals = shares.groupby([written["author"], written["year"]]).sum()
    return totals.rename_axis(columns="field").stack().rename("papers").reset_index()
