"""Fitting a network, and scoring with it. The last epoch is the one kept: none is picked."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from fairpromote import Bools, Floats, InputError, Ints, People, Scores, Training
from fairpromote.plugins.predictors.fellow.answers import FollowUp, scores_from
from fairpromote.plugins.predictors.fellow.deep.networks import CareerNetwork
from fairpromote.plugins.predictors.fellow.deep.sequences import Layout, Sequences
from fairpromote.plugins.predictors.fellow.options import FellowOptions

RATES = {"transformer": 0.001, "attention_rnn": 0.005, "gcn": 0.01}
SCORING_BATCH = 256
BATCHES_SORTED_TOGETHER = 4
# Dropout draws from one generator for the whole process, so fits in threads must take turns.
_SEEDED = threading.Lock()


@dataclass(frozen=True)
class DeepModel:
    options: FellowOptions
    layout: Layout
    network: CareerNetwork
    device: torch.device

    @torch.no_grad()
    def predict(self, people: People) -> Scores:
        sequences = Sequences(people, self.layout, self.device)
        output = np.empty((len(people), self.network.head.out_features))
        for chosen in sequences.in_batches(np.arange(len(sequences)), SCORING_BATCH):
            entries, values = _outputs(self.network, sequences, chosen)
            output[entries] = values.cpu().numpy()
        return scores_from(output, self.options)

    @torch.no_grad()
    def attention_by_years_back(self, people: People, hidden: Sequence[str] = ()) -> Floats:
        """For each person, the attention on the latest year, the one before, and so on; NaN before they began."""
        sequences = Sequences(people, self.layout, self.device)
        attention = np.full((len(sequences), sequences.length.max()), np.nan)
        for chosen in sequences.in_batches(np.arange(len(sequences)), SCORING_BATCH):
            weights = self.network.attention(sequences.batch(chosen, hidden)).cpu().numpy()
            place = sequences.length[chosen, None] - 1 - np.arange(weights.shape[1])
            reversed_weights = np.take_along_axis(weights, np.maximum(place, 0), axis=1)
            attention[chosen, : weights.shape[1]] = np.where(place >= 0, reversed_weights, np.nan)
        return attention[sequences.sequence]


def _outputs(network: CareerNetwork, sequences: Sequences, chosen: Ints) -> tuple[Ints, Tensor]:
    entries, within = sequences.entries_of(chosen)
    return entries, network(sequences.batch(chosen))[within, sequences.place[entries]]


def _device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("predictor.network.device: PyTorch finds no GPU here. Use `auto` or `cpu`.")
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def draw_epoch(has_election: Bools, size: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Up to `size` sequences, as many as half with an election; and weights that undo this, by sequence."""
    cases, controls = np.flatnonzero(has_election), np.flatnonzero(~has_election)
    from_cases = min(len(cases), max(size // 2, size - len(controls)))
    from_controls = min(len(controls), size - from_cases)
    drawn = [
        random.choice(cases, from_cases, replace=False),
        random.choice(controls, from_controls, replace=False),
    ]
    weights = np.where(has_election, len(cases) / max(from_cases, 1), len(controls) / max(from_controls, 1))
    return random.permutation(np.concatenate(drawn)), weights


def losses(output: Tensor, wait: Tensor, elected: Tensor, regression: bool) -> Tensor:
    """Each entry's absolute error; or its negative log likelihood, over the years that it was watched."""
    if regression:
        return (output[:, 0] - wait).abs()
    ahead = torch.arange(1, output.shape[1] + 1, device=output.device)
    happened = (ahead == wait[:, None]) * elected[:, None]
    each_year = binary_cross_entropy_with_logits(output, happened, reduction="none")
    return (each_year * (ahead <= wait[:, None])).sum(dim=1)


def fit_deep(training: Training, options: FellowOptions, seed: int) -> DeepModel:
    device, layout = _device(options.network.device), Layout.of(training, options)
    follow_up, regression = FollowUp.of(training, options), options.task == "eventual_fellows"
    with _SEEDED, torch.random.fork_rng([] if device.type == "cpu" else [device]):
        torch.manual_seed(seed)
        outputs = 1 if regression else int(follow_up.wait.max())
        network = CareerNetwork(options, len(layout.mean), layout.embeddings, layout.circle, outputs)
        # Training starts from the constant guess.
        odds = (follow_up.elected.sum() + 0.5) / ((follow_up.wait - follow_up.elected).sum() + 0.5)
        torch.nn.init.constant_(
            network.head.bias, float(np.median(follow_up.wait) if regression else np.log(odds))
        )
        torch.nn.init.zeros_(network.head.weight)
        weights = np.ones(len(training)) if training.weights is None else training.weights
        _train(network.to(device), Sequences(training, layout, device), follow_up, weights, options, seed)
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise InputError("predictor.network.rate: the training diverged. Lower the rate.")
    return DeepModel(options, layout, network.eval(), device)


def _train(
    network: CareerNetwork,
    sequences: Sequences,
    follow_up: FollowUp,
    weights: Floats,
    options: FellowOptions,
    seed: int,
) -> None:
    settings, random = options.network, np.random.default_rng(seed)
    rate = settings.rate or RATES[options.model]
    optimizer = torch.optim.Adam(network.parameters(), rate)
    has_election = np.bincount(sequences.sequence, follow_up.elected) > 0
    wait, elected = sequences.tensor(follow_up.wait), sequences.tensor(follow_up.elected)
    for epoch in range(settings.epochs):
        optimizer.param_groups[0]["lr"] = rate * (1 - epoch / settings.epochs)
        drawn, undo_sampling = draw_epoch(has_election, settings.sample, random)
        # One divisor for every batch, or the batches of short careers would count for more than they hold.
        weight = weights * undo_sampling[sequences.sequence]
        scaled = sequences.tensor(weight * len(drawn) / (weights.sum() * settings.batch))
        parts = np.array_split(drawn, -(-len(drawn) // (BATCHES_SORTED_TOGETHER * settings.batch)))
        batches = [chosen for part in parts for chosen in sequences.in_batches(part, settings.batch)]
        for at in random.permutation(len(batches)):
            entries, output = _outputs(network, sequences, batches[at])
            each = losses(output, wait[entries], elected[entries], options.task == "eventual_fellows")
            optimizer.zero_grad()
            (each @ scaled[entries]).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
