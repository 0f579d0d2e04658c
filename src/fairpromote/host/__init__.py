"""The plugin host. Everything a plugin needs is importable from here, and none of it is slow to import."""

from fairpromote.audit.metrics import Mean, Metric, Rate, Statistic
from fairpromote.host.estimator import EstimatorPredictor
from fairpromote.host.folds import stratified_folds
from fairpromote.host.hooks import hookimpl
from fairpromote.host.mitigation import (
    Adjustment,
    DecisionMitigation,
    FittingMitigation,
    Mitigation,
    Round,
    Rule,
)
from fairpromote.host.plugin import Plugin, Setting
from fairpromote.host.predictor import Evidence, Model, People, Predictor, Preparation, Scores, Training
from fairpromote.host.sections import Chart, Section, SectionTable, Series
from fairpromote.policy.base import Cell, Cells, ColumnName, ColumnNames, InputPath, Options

__all__ = [
    "Adjustment",
    "Cell",
    "Cells",
    "Chart",
    "ColumnName",
    "ColumnNames",
    "DecisionMitigation",
    "EstimatorPredictor",
    "Evidence",
    "FittingMitigation",
    "InputPath",
    "Mean",
    "Metric",
    "Mitigation",
    "Model",
    "Options",
    "People",
    "Plugin",
    "Predictor",
    "Preparation",
    "Rate",
    "Round",
    "Rule",
    "Scores",
    "Section",
    "SectionTable",
    "Series",
    "Setting",
    "Statistic",
    "Training",
    "hookimpl",
    "stratified_folds",
]
