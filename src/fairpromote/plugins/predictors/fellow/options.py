"""The keys of a `fellow` predictor."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from fairpromote import ColumnName, InputPath, ModelFamily, ModelSettings, Options, as_list

Factor = Literal["time", "productivity", "impact", "distance", "circle", "field"]
"""The dated factors. The other two, employer and gender, are on when the policy names their columns."""
FACTORS: tuple[Factor, ...] = get_args(Factor)
Factors = Annotated[
    list[Factor], BeforeValidator(as_list, json_schema_input_type=Factor | list[Factor]), Field(min_length=1)
]
DeepModel = Literal["transformer", "attention_rnn", "gcn"]
Task = Literal["hazard", "eventual_fellows", "already_fellow"]
FIRST_YEAR, LAST_YEAR = 1800, 2200
Year = Annotated[int, Field(ge=FIRST_YEAR, le=LAST_YEAR)]
Count = Annotated[int, Field(ge=1, le=4096)]
Span = Annotated[int, Field(ge=1, le=60)]


class Node2Vec(Options):
    dimensions: Count = 128
    walks: Count = 10
    length: Annotated[int, Field(ge=2, le=4096)] = 80
    window: Count = 10
    refit: bool = Field(False, description="Start afresh each year, not from the last year's vectors.")


class Network(Options):
    """What is left out takes the paper's value for the model and task."""

    layers: Annotated[int, Field(ge=1, le=64)] = 8
    heads: Literal[1, 2, 3, 4, 6, 9, 12, 18, 36] | None = None
    cells: Count | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    rate: Annotated[float, Field(gt=0, le=1)] | None = None
    batch: Count = 128
    epochs: Count = 20
    sample: Annotated[int, Field(ge=2)] = Field(2048, description="The most sequences drawn in an epoch.")
    device: Literal["auto", "cpu", "cuda"] = "auto"


class FellowOptions(Options):
    careers: InputPath = Field(description="author_id, year, papers; maybe field, citations, h_index, i10.")
    coauthors: InputPath | None = Field(None, description="author_id, coauthor_id, year; maybe papers.")
    elected: ColumnName = Field(description="The column with the year of the honour, blank for none.")
    as_of: Year = Field(description="Nothing after this year reaches a score.")
    horizon: Span = Field(5, description="The score is the chance of election within this many years.")
    lookahead: Span | None = Field(None, description="The longest wait foreseen. Default: twice the horizon.")
    known_through: Year | None = Field(None, description="The last year whose elections are all recorded.")
    decide_as_of: Year | None = Field(
        None, description="`as_of` for decide. Default: the careers' last year."
    )
    task: Task = "hazard"
    model: Literal["fast", DeepModel, ModelFamily] = "fast"
    settings: ModelSettings = Field(
        {}, description="Parameters of a classical model, by its library's names."
    )
    network: Network = Field(default_factory=Network, description="The size and training of a deep model.")
    factors: Factors | None = Field(
        None, description="Default: all that the data has, but `distance` only for a deep model."
    )
    node2vec: Node2Vec = Field(default_factory=Node2Vec)
    employer: ColumnName | None = Field(
        None, description="An undated column, which may give away the future."
    )
    gender: ColumnName | None = Field(None, description="A column that makes the model group-aware.")
    papers: InputPath | None = Field(None, description="paper_id, year, title: to tell fields from titles.")
    authorships: InputPath | None = Field(None, description="paper_id, author_id.")
    field_classifier: InputPath | None = Field(None, description="A file that `fairpromote fields` wrote.")

    @property
    def is_deep(self) -> bool:
        return self.model in get_args(DeepModel)

    @property
    def longest_wait(self) -> int:
        return self.lookahead or 2 * self.horizon

    @property
    def wanted_factors(self) -> list[Factor]:
        if self.model == "gcn":
            return ["circle"]
        usual = [factor for factor in FACTORS if self.is_deep or factor != "distance"]
        return [factor for factor in FACTORS if factor in (self.factors or usual)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        titles = [self.papers, self.authorships, self.field_classifier]
        needs_graph = self.model == "gcn" or {"distance", "circle"} & set(self.factors or ())
        reads_more = self.factors not in (None, ["circle"]) or self.employer or self.gender
        stated = self.model_fields_set
        faults = [
            (self.longest_wait < self.horizon, "`lookahead` must be at least `horizon`"),
            (any(titles) and not all(titles), "give `papers`, `authorships` and `field_classifier` together"),
            (needs_graph and not self.coauthors, "distance and circle need `coauthors`"),
            (
                self.model == "gcn" and reads_more,
                "`gcn` reads the circle alone, so remove `factors`, `employer` and `gender`",
            ),
            (
                self.settings and self.model not in get_args(ModelFamily),
                "`settings` is for a classical model, such as `xgboost`",
            ),
            (
                "network" in stated and not self.is_deep,
                "`network` is for a deep model, such as `transformer`",
            ),
            (
                "node2vec" in stated and "distance" not in self.wanted_factors,
                "`node2vec` needs `distance` among the `factors`",
            ),
            (
                self.task == "eventual_fellows" and self.model == "logistic",
                "`eventual_fellows` is a regression, so use `linear`, not `logistic`",
            ),
        ]
        if found := [fault for present, fault in faults if present]:
            raise ValueError("; ".join(found))
        return self
