"""The contract of a predictor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.cohort.groups import Attribute
from fairpromote.cohort.model import Cohort
from fairpromote.cohort.outcome import Outcome
from fairpromote.host.plugin import Plugin
from fairpromote.host.sections import Section
from fairpromote.tables.labels import Labels

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class People(PerPerson):
    """The people to score. It holds no outcome."""

    features: pd.DataFrame
    """Floats or text, with NaN for a gap."""
    pools: Labels | None = None
    baseline: Floats | None = None
    """Today's value of a numeric outcome."""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    """Filled for a mitigation that may read groups; always empty for a predictor."""
    records: Any = None
    """From `Preparation.records`. Whatever changes `features` passes these on as they are."""

    def __len__(self) -> int:
        return len(self.features)


@dataclass(frozen=True, kw_only=True)
class Training(People):
    """The people to learn from, in an order that does not depend on the file's."""

    outcome: Outcome | None
    weights: Floats | None = None
    person: Ints | None = None
    """Equal for one person's rows, which any inner split must keep together."""
    targets: pd.DataFrame | None = None
    """From `Preparation.targets`."""


@dataclass(frozen=True)
class Scores(PerPerson):
    """What a model says of each person. A bare array stands for `Scores(score)`."""

    score: Floats | None = None
    """Higher is more deserving."""
    prediction: Floats | None = None
    """The forecast of a numeric outcome."""
    rank: Ints | None = None
    """The predicted level of an ordinal outcome."""
    selected: Bools | None = None
    """Decisions already made, which take the place of the selection rule."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further arrays, one entry for each person, for the predictor's sections and for `decide`."""


class Model(Protocol):
    def predict(self, people: People) -> Scores | Floats: ...


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """A predictor's own view of the cohort. Every part is optional."""

    left_out: dict[str, Bools] = field(default_factory=dict)
    """People of the cohort to drop, by the reason that the report gives."""
    history: Ints | None = None
    """Positions in the cohort, repeats and the left out allowed, of extra entries to learn from.

    The model is then fitted on these alone and judged on the cohort, in place of the policy's `validation`.
    The parts below have an entry for everybody in the cohort, and then one for each of these.
    """
    features: pd.DataFrame | None = None
    """Handed to fitting and scoring in place of the columns that `Predictor.features` names."""
    records: PerPerson | None = None
    """Inputs that fit in no table, such as sequences or graphs. Handed to fitting and scoring."""
    outcome: Outcome | None = None
    targets: pd.DataFrame | None = None
    """Further outcomes, handed only to fitting."""
    barred: Bools | None = None
    """People who count but cannot be selected. Their score becomes minus infinity."""


@dataclass(frozen=True)
class Evidence:
    """What a predictor has to write its report sections from: the people judged, with held-out scores."""

    cohort: Cohort
    features: pd.DataFrame
    targets: pd.DataFrame | None
    scores: Scores
    selected: Bools
    models: Sequence[Any]
    """What `fit` returned for each fold; under a fitting mitigation, the unmitigated ones."""


class Predictor(Plugin):
    """Gives each person a score. Subclasses set `name` and write `fit`."""

    kind = "predictor"
    learns: ClassVar[bool] = True
    """If not, `fit` is called once, with nobody to learn from."""
    supplies_outcome: ClassVar[bool] = False
    """Whether `prepare` derives the outcome, so that the policy needs none."""

    @property
    def gives_decisions(self) -> bool:
        """Whether its scores come with `selected`, so that the policy needs no selection rule."""
        return False

    @property
    def group_aware(self) -> bool:
        """Whether it reads groups in some way other than through `features`, which the host checks."""
        return False

    def features(self, columns: Sequence[str]) -> Sequence[str]:
        """The table's columns that it reads. `columns` is empty while a policy is checked without data."""
        return getattr(self.options, "features", None) or ()

    def prepare(self, cohort: Cohort) -> Preparation | None:
        """Derive its own cohort, features, outcome or split. This alone sees the whole table."""
        return None

    def prepare_to_decide(self, cohort: Cohort) -> Preparation | None:
        """As `prepare`, under `decide`: called on the policy's data, then on candidates with no outcome."""
        return self.prepare(cohort)

    def fit(self, training: Training) -> Model:
        """Return a new model each time, and keep nothing from the fit on `self`."""
        raise NotImplementedError("a predictor needs a `fit` method")

    def variants(self) -> Sequence[dict[str, Any]]:
        """Changes of options that a search for alternatives should try. `fit` alone must give them effect."""
        return ()

    def sections(self, evidence: Evidence) -> Iterable[Section]:
        return ()
