"""The networks. Sequences run from the first paper on, and are padded at the end."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from fairpromote.plugins.predictors.fellow.circles import MARKS
from fairpromote.plugins.predictors.fellow.options import FellowOptions

WIDTH = 36
CIRCLE_WIDTH = 12
FEED_FORWARD = 64


@dataclass(frozen=True)
class Batch:
    numbers: Tensor
    """By sequence, year and column."""
    categories: Tensor
    """By sequence and column; 0 is unknown."""
    circles: Tensor | None
    lengths: Tensor

    @property
    def padding(self) -> Tensor:
        return torch.arange(self.numbers.shape[1], device=self.lengths.device) >= self.lengths[:, None]


class CircleGCN(nn.Module):
    """Two graph convolutions, relu(Â relu(Â X W) V), and the mean over the circle."""

    def __init__(self) -> None:
        super().__init__()
        # With no bias the first layer commutes with the scaling that the sampled input carries.
        self.first = nn.Linear(len(MARKS), CIRCLE_WIDTH, bias=False)
        self.second = nn.Linear(CIRCLE_WIDTH, CIRCLE_WIDTH)
        for layer in (self.first, self.second):
            nn.init.normal_(layer.weight, std=4 / layer.in_features)

    def forward(self, circles: Tensor) -> Tensor:
        return self.second(self.first(circles).relu().mean(dim=-2)).relu().mean(dim=-2)


class CareerTransformer(nn.Module):
    """Each year attends to itself and the years before, so one pass gives every year's forecast."""

    def __init__(self, layers: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.width = WIDTH
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, heads, FEED_FORWARD, dropout, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        for module in self.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0  # dropping attention weights too would rule out the fused kernel
        self.norm = nn.LayerNorm(WIDTH)

    @staticmethod
    def _placed(years: Tensor) -> tuple[Tensor, Tensor]:
        """With sinusoidal positions; and the mask on later years, which hides all padding from real ones."""
        place = torch.arange(years.shape[1], device=years.device)
        angle = place[:, None] * 10_000 ** -(torch.arange(0, WIDTH, 2, device=years.device) / WIDTH)
        return years + torch.stack([angle.sin(), angle.cos()], dim=-1).flatten(1), place[:, None] < place

    def forward(self, years: Tensor, batch: Batch) -> Tensor:
        states, later = self._placed(years)
        for layer in self.layers:
            states = layer(states, src_mask=later, is_causal=True)
        return self.norm(states)

    def attention(self, years: Tensor, batch: Batch) -> Tensor:
        """What each sequence's last year gives to each year, in the first layer, over all heads."""
        states, later = self._placed(years)
        first = self.layers[0]
        assert isinstance(first, nn.TransformerEncoderLayer)
        states = first.norm1(states)
        weights = first.self_attn(states, states, states, attn_mask=later)[1]
        return weights[torch.arange(len(states)), batch.lengths - 1]


class AttentionRNN(nn.Module):
    """A bidirectional GRU under Bahdanau attention. It reads backwards too, so it forecasts from the end only."""

    def __init__(self, layers: int, cells: int, dropout: float) -> None:
        super().__init__()
        self.width = 2 * cells
        between = dropout if layers > 1 else 0
        self.gru = nn.GRU(WIDTH, cells, layers, batch_first=True, dropout=between, bidirectional=True)
        self.key, self.query = nn.Linear(self.width, cells), nn.Linear(self.width, cells, bias=False)
        self.energy = nn.Linear(cells, 1, bias=False)

    def _read(self, years: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        packed = pack_padded_sequence(years, batch.lengths.cpu(), batch_first=True, enforce_sorted=False)
        packed, ends = self.gru(packed)
        states = pad_packed_sequence(packed, batch_first=True, total_length=years.shape[1])[0]
        query = self.query(torch.cat([ends[-2], ends[-1]], dim=-1))
        energy = self.energy((self.key(states) + query[:, None]).tanh())[..., 0]
        return states, energy.masked_fill(batch.padding, -torch.inf).softmax(dim=-1)

    def forward(self, years: Tensor, batch: Batch) -> Tensor:
        states, weights = self._read(years, batch)
        return (weights[:, None] @ states).expand_as(states)

    def attention(self, years: Tensor, batch: Batch) -> Tensor:
        return self._read(years, batch)[1]


class CareerNetwork(nn.Module):
    """From each year's factors to `outputs` numbers for that year. Without an encoder it is the GCN alone."""

    def __init__(
        self,
        options: FellowOptions,
        numbers: int,
        categories: list[tuple[int, int]],
        circle: bool,
        outputs: int,
    ) -> None:
        """`categories` holds each embedding's number of rows, and its width."""
        super().__init__()
        self.embeddings = nn.ModuleList(
            nn.Embedding(rows, width, padding_idx=0) for rows, width in categories
        )
        for weights in self.embeddings.parameters():
            weights.data *= 0.1
        self.circle = CircleGCN() if circle else None
        self.projection = nn.Linear(
            numbers + sum(width for _, width in categories) + circle * CIRCLE_WIDTH, WIDTH
        )
        network, classifies = options.network, options.task == "already_fellow"
        self.encoder: CareerTransformer | AttentionRNN | None = None
        if options.model == "transformer":
            self.encoder = CareerTransformer(
                network.layers, network.heads or (36 if classifies else 6), network.dropout
            )
        elif options.model == "attention_rnn":
            self.encoder = AttentionRNN(
                network.layers, network.cells or (128 if classifies else 64), network.dropout
            )
        self.head = nn.Linear(self.encoder.width if self.encoder else WIDTH, outputs)

    def _years(self, batch: Batch) -> Tensor:
        parts = [batch.numbers]
        for at, embedding in enumerate(self.embeddings):
            parts.append(embedding(batch.categories[:, at, None]).expand(-1, batch.numbers.shape[1], -1))
        if self.circle:
            parts.append(self.circle(batch.circles))
        return self.projection(torch.cat(parts, dim=-1))

    def forward(self, batch: Batch) -> Tensor:
        years = self._years(batch)
        return self.head(self.encoder(years, batch) if self.encoder else years)

    def attention(self, batch: Batch) -> Tensor:
        assert self.encoder is not None
        return self.encoder.attention(self._years(batch), batch)
