"""The contract of a predictor."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pydantic import ValidationError

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.cohort.groups import Attribute
from fairpromote.cohort.model import Cohort
from fairpromote.cohort.outcome import Outcome
from fairpromote.errors import InputError
from fairpromote.host.plugin import Plugin
from fairpromote.host.sections import Section
from fairpromote.tables.labels import Labels

if TYPE_CHECKING:
    import pandas as pd

    from fairpromote.host.mitigation import Fallen


@dataclass(frozen=True, kw_only=True)
class People(PerPerson):
    """The people to score. It holds no outcome."""

    features: pd.DataFrame
    """Floats or text, with NaN for a gap."""
    pools: Labels | None = None
    period: Labels | None = None
    baseline: Floats | None = None
    """Today's value of a numeric outcome."""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    """Filled for a mitigation that may read groups; always empty for a predictor."""
    records: Any = None
    """From `Preparation.records`. Whatever changes `features` passes these on as they are."""
    added: pd.DataFrame | None = None
    """The columns that a mitigation's `added_features` names. A predictor is never shown them."""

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
    barred: Bools | None = None
    """People who count but cannot be selected."""
    controls: pd.DataFrame | None = None
    """The policy's `controls`. This and `fallen` are for a mitigation, and None for a predictor."""
    fallen: Fallen | None = None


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
    chance_below: Floats | None = None
    """The model's chance that the real level is below `rank`, by which like is compared with like."""


class Model(Protocol):
    """It may also have `contributions(people)`: a data frame with a column for each feature, whose rows sum
    to the score, up to a constant and on any scale on which the score rises. None means that it cannot tell.
    """

    def predict(self, people: People) -> Scores | Floats: ...


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """A predictor's own view of the cohort. Every part is optional."""

    left_out: dict[str, Bools] = field(default_factory=dict)
    """People of the cohort to drop, by the reason that the report gives."""
    ineligible: dict[str, Bools] = field(default_factory=dict)
    """The same for those outside the question by design, whose absence casts no doubt on the verdict."""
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
    outcome_name: str | None = None
    """What the report calls that outcome, such as "elected by 2021"."""
    targets: pd.DataFrame | None = None
    """Further outcomes, handed only to fitting."""
    barred: Bools | None = None
    """People who count but cannot be selected. Their score becomes minus infinity."""
    strata: Labels | None = None
    """Groups are compared only within these, as within pools. Their names may be quoted as reasons."""
    peers: Labels | None = None
    """Those who may be named beside a case, where that is wider than its stratum."""
    period: Labels | None = None
    """Each entry's round, with names in the order of time, in place of the policy's `period`."""
    current: Bools | None = None
    """The entries of the present spell of somebody still on staff, from which cases are listed."""
    context: Any = None
    """Whatever else it worked out. Handed whole to `sections` and `prepare_candidates`, and never to `fit`."""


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
    context: Any = None
    """From `Preparation.context`."""


class Predictor(Plugin):
    """Gives each person a score. Subclasses set `name` and write `fit`."""

    kind = "predictor"
    learns: ClassVar[bool] = True
    """If not, `fit` is called once, with nobody to learn from."""
    supplies_outcome: ClassVar[bool] = False
    """Whether `prepare` derives the outcome, so that the policy needs none."""
    takes_model: ClassVar[bool] = False
    """Whether it reads `setting.model`."""
    merges_rows: ClassVar[bool] = False
    """Whether `prepare` settles several rows for one person and period, which are otherwise refused."""

    @property
    def outcome_is_held_out(self) -> bool:
        """If not, its scores may have been fitted to these very outcomes, and checks on those are inconclusive."""
        return True

    @property
    def lower_is_better(self) -> bool:
        """Whether its scores are the negatives of the numbers that users know, and state cutoffs in."""
        return False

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
        """As `prepare`, for the policy's data under `decide`, where everybody is learnt from."""
        return self.prepare(cohort)

    def prepare_candidates(self, candidates: Cohort, context: Any) -> Preparation | None:
        """As `prepare`, for people with no outcome. `context` is that of `prepare_to_decide`, if it ran."""
        return self.prepare_to_decide(candidates)

    def changes_for(self, columns: Sequence[str], candidate_columns: Sequence[str]) -> Mapping[str, Any]:
        """Changes of options under which `decide` can score candidates whose table has other columns."""
        return {}

    def recorded_decisions(self, people: Cohort) -> tuple[str, Bools] | None:
        """The column of decisions that it reads, and who is marked as selected there. A blank is a no."""
        return None

    def words_for(self, feature: str) -> str | None:
        """What a reason calls a feature that is no column of the table. None keeps it out of reasons."""
        return None

    def fit(self, training: Training) -> Model:
        """Return a new model each time, and keep nothing from the fit on `self`."""
        raise NotImplementedError("a predictor needs a `fit` method")

    def sections(self, evidence: Evidence) -> Iterable[Section]:
        return ()

    # The rest lets a mitigation vary a predictor whose options it does not know.

    def variants(self) -> Sequence[dict[str, Any]]:
        """Changes of options that a search for alternatives should try. `fit` alone must give them effect."""
        return ()

    def with_options(self, changes: Mapping[str, Any]) -> Predictor:
        """The same predictor with some options changed. An InputError says why it cannot be had."""
        try:
            options = self.Options.model_validate({**self.options.model_dump(exclude_unset=True), **changes})
        except ValidationError as error:
            fault, label = error.errors()[0], ", ".join(f"{name}: {value}" for name, value in changes.items())
            where = ".".join(map(str, fault["loc"]))
            raise InputError(f"the {self} refuses {{{label}}}: {where}: {fault['msg']}.") from None
        return type(self)(options, self.setting)

    @property
    def spare_features(self) -> Sequence[str]:
        """The features that it can be fitted without."""
        listed = getattr(self.options, "features", None)
        return listed if self.learns and isinstance(listed, list) else ()

    def without(self, feature: str) -> Predictor:
        """The same predictor, not reading this feature."""
        if feature not in self.spare_features:
            return self
        kept = [name for name in self.spare_features if name != feature]
        return type(self)(self.options.model_copy(update={"features": kept}), self.setting)

    @property
    def points(self) -> Mapping[str, float]:
        """Where its score is a stated sum of features: the points for one unit of each."""
        return {}

    def with_points(self, points: Mapping[str, float]) -> Predictor:
        """The same predictor with other `points`."""
        raise NotImplementedError("a predictor with `points` needs a `with_points` method")

    def as_policy(self) -> dict[str, Any]:
        """What a policy would say under `predictor` to ask for it."""
        return {"name": self.name, **self.options.model_dump(mode="json", exclude_unset=True)}
