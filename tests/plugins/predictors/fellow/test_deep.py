# ruff: noqa: E402
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

torch = pytest.importorskip("torch")

from fairpromote.plugins.predictors.fellow.analyses.forecast import _attention_by_factor
from fairpromote.plugins.predictors.fellow.circles import POOLED_HOPS, circles_of
from fairpromote.plugins.predictors.fellow.deep.networks import Batch, CareerNetwork, CircleGCN
from fairpromote.plugins.predictors.fellow.deep.training import draw_epoch, losses
from fairpromote.plugins.predictors.fellow.options import FellowOptions
from tests.plugins.predictors.fellow.academy import TINY, academy, deep, forecasts, studied
from tests.plugins.predictors.fellow.test_factors import random_graph

WORLD = academy()


def network(model, task="hazard", **stated):
    torch.manual_seed(0)
    options = FellowOptions(careers="c", elected="e", as_of=2000, model=model, task=task, network=stated)
    return CareerNetwork(options, 3, [], False, 2).eval()


@pytest.mark.parametrize("model", ["transformer", "attention_rnn"])
@pytest.mark.parametrize("gradients", [False, True])  # PyTorch takes another path without them
def test_padding_is_never_read(model, gradients):
    net = network(model, layers=2, cells=4)
    years, none = torch.randn(2, 9, 3), torch.zeros(2, 0)
    years[0, 4:] = 1000
    padded, alone = (
        Batch(years, none, None, torch.tensor([4, 9])),
        Batch(years[:1, :4], none[:1], None, torch.tensor([4])),
    )
    with torch.set_grad_enabled(gradients):
        torch.testing.assert_close(net(padded)[0, 3], net(alone)[0, 3])
        attention = net.attention(padded)[0]
    assert attention[4:].sum() == 0
    assert attention.sum().item() == pytest.approx(1)


def test_the_papers_sizes():
    classifier, regressor = (
        network("transformer", task).encoder for task in ("already_fellow", "eventual_fellows")
    )
    assert [len(classifier.layers), classifier.layers[0].linear1.weight.shape] == [8, (64, 36)]
    assert [encoder.layers[0].self_attn.num_heads for encoder in (classifier, regressor)] == [36, 6]
    gru = network("attention_rnn", "already_fellow").encoder.gru
    assert (gru.num_layers, gru.hidden_size, gru.bidirectional) == (8, 128, True)


@pytest.mark.parametrize("candidate", [0, 1, 2, 3])
def test_the_sampled_circle_is_the_dense_gcn_on_average(candidate):
    graph = random_graph(12, 30)
    weights = graph.weights.toarray()
    root = np.sqrt(weights.sum(axis=1) + 1)
    normalised = (weights + np.eye(12)) / root / root[:, None]
    marks = np.eye(3)[np.where(np.arange(12) == candidate, 2, graph.fellow)]
    walk = weights + np.diag(weights.sum(axis=1) == 0)
    pool = np.mean(
        [np.linalg.matrix_power(walk / walk.sum(1, keepdims=True), hops)[candidate] for hops in POOLED_HOPS],
        axis=0,
    )
    torch.manual_seed(0)
    gcn = CircleGCN().double().requires_grad_(False)
    gcn.second.bias += 50  # keeps the last activation linear, so that averages agree exactly
    hidden = np.maximum(normalised @ marks @ gcn.first.weight.numpy().T, 0)
    expected = pool @ (normalised @ hidden @ gcn.second.weight.numpy().T) + gcn.second.bias.numpy()
    sampled = circles_of(graph, np.full(4000, candidate), np.random.default_rng(0))
    np.testing.assert_allclose(gcn(torch.tensor(sampled)).mean(dim=0), expected, atol=0.01)


def test_the_loss_counts_only_the_years_watched():
    hazards = torch.tensor([[0.1, 0.2, 0.5]] * 2)
    found = losses(hazards.logit(), torch.tensor([2.0, 2.0]), torch.tensor([1.0, 0.0]), regression=False)
    assert (-found).exp().tolist() == pytest.approx([0.9 * 0.2, 0.9 * 0.8])


@pytest.mark.parametrize("cases", [5, 400, 1000])
def test_an_epochs_weights_restore_both_kinds(cases):
    has_election = np.arange(1000) < cases
    drawn, weights = draw_epoch(has_election, 100, np.random.default_rng(0))
    assert len(set(drawn)) == 100
    assert [weights[drawn].sum(), weights[drawn] @ has_election[drawn]] == pytest.approx([1000, cases])


@pytest.mark.parametrize(
    ("model", "task"),
    [
        ("transformer", "hazard"),
        ("transformer", "eventual_fellows"),
        ("transformer", "already_fellow"),
        ("attention_rnn", "hazard"),
    ],
)
def test_networks_find_the_productive(tmp_path, model, task):
    options = deep(
        model, task=task, factors=["time", "productivity"], network=TINY | {"epochs": 10, "rate": 0.01}
    )
    found = forecasts(academy(400).policy(tmp_path, options))
    assert roc_auc_score(found["positive"], found["score"]) > 0.75


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    options = deep("transformer", factors=["productivity", "circle"], employer="employer")
    predictor, study = studied(WORLD.policy(tmp_path_factory.mktemp("fitted"), options))
    return predictor, study, predictor.fit(study.training(study.folds[0][0]))


def test_one_pass_over_a_career_equals_a_pass_for_each_year(fitted):
    _, study, model = fitted
    rows = study.folds[0][0][:40]
    alone = [model.predict(study.people.take(rows[[at]])).score[0] for at in range(len(rows))]
    np.testing.assert_allclose(model.predict(study.people.take(rows)).score, alone, rtol=1e-5)


@pytest.mark.parametrize("change", [{"papers": 500.0}, {"(employer)": "west"}])
def test_a_changed_feature_changes_the_score(fitted, change):
    _, study, model = fitted
    people = study.people.take(study.folds[0][1])
    moved = model.predict(replace(people, features=people.features.assign(**change))).score
    assert (moved != model.predict(people).score).mean() > 0.5


def test_a_factor_that_the_network_ignores_moves_no_attention(fitted):
    _, study, model = fitted
    model, people = deepcopy(model), study.people.take(study.folds[0][1])
    productivity = study.context.panel.factors["productivity"]
    model.network.projection.weight.data[:, : len(productivity)] = 0
    moved = dict(_attention_by_factor(study.context, model, people).rows)
    assert moved["productivity"] == 0
    assert min(moved["circle"], moved["employer"]) > 0


def test_the_gcn_is_trained_with_the_model(fitted):
    predictor, study, model = fitted
    longer = predictor.options.model_copy(
        update={"network": predictor.options.network.model_copy(update={"epochs": 3})}
    )
    other = type(predictor)(longer, predictor.setting).fit(study.training(study.folds[0][0]))
    assert not torch.equal(model.network.circle.first.weight, other.network.circle.first.weight)
