"""Scholarly distance: how like the sitting Fellows' one's node2vec vector is."""

from typing import Any

import numpy as np

from fairpromote import Bools, Floats, Ints
from fairpromote.plugins.predictors.fellow.graph import Graph, yearly_graphs
from fairpromote.plugins.predictors.fellow.options import Node2Vec
from fairpromote.plugins.predictors.fellow.trajectories import Columns, Timeline


def distance_columns(timeline: Timeline, options: Node2Vec, seed: int) -> Columns:
    similarity = np.zeros((len(timeline.authors), len(timeline.years)))
    model: Any = None
    before: Floats = np.zeros(len(timeline.authors))
    for at, graph in enumerate(yearly_graphs(timeline)):
        linked = np.flatnonzero(graph.coauthors)
        if not graph.fellow[linked].any():
            continue
        if options.refit:
            model, before = None, np.zeros(len(before))
        # Newcomers start every walk. The rest have a vector, and start one if they have new joint papers.
        walks = np.where(before == 0, options.walks, 1) * (graph.strength > before)
        if walks.any():
            random = np.random.default_rng([seed, timeline.years[at]])
            starts = random.permutation(np.repeat(np.arange(len(walks)), walks))
            model = _train(model, random_walks(graph, starts, options.length, random), options, seed)
        assert model is not None
        before = graph.strength
        similarity[linked, at] = similarity_to_fellows(model.wv[map(str, linked)], graph.fellow[linked])
    yield "similarity_to_fellows", similarity


def random_walks(graph: Graph, starts: Ints, length: int, random: np.random.Generator) -> Ints:
    """With p = q = 1, node2vec's walk is the plain weighted one."""
    steps = [starts]
    while len(steps) < length:
        steps.append(graph.step(steps[-1], random))
    return np.stack(steps, axis=1)


class _Sentences:
    """Walks as the words that gensim reads, made one at a time."""

    def __init__(self, walks: Ints) -> None:
        self._walks = walks
        self._words = np.arange(walks.max() + 1).astype(str).astype(object)

    def __iter__(self) -> Any:
        return (self._words[walk].tolist() for walk in self._walks)


def _train(model: Any, walks: Ints, options: Node2Vec, seed: int) -> Any:
    from gensim.models import Word2Vec

    sentences, growing = _Sentences(walks), model is not None
    if not growing:
        # More workers would race, and the same seed would no longer give the same vectors.
        model = Word2Vec(
            vector_size=options.dimensions, window=options.window, sg=1, min_count=1, workers=1, seed=seed
        )
    model.build_vocab(sentences, update=growing)
    model.train(sentences, total_examples=len(walks), epochs=1)
    return model


def similarity_to_fellows(vectors: Floats, fellow: Bools) -> Floats:
    """The mean cosine with the Fellows other than oneself."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).astype(float)
    others = fellow.sum() - fellow
    return np.where(others > 0, unit @ unit[fellow].sum(axis=0) - fellow, 0) / np.maximum(others, 1)
