"""Pretraining the encoder, with PyTorch, to tell which verifiers solve a task."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from verijury.core.description import Outline
from verijury.learn.data import RIGHT, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.models.encoder import LAYERS, Program, condensed, numbers_of
from verijury.learn.training.common import packed

WIDTH = 32
EPOCHS = 30
_BATCH_SIZE = 32
#: It falls linearly from this to 0.
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.05
_DROPOUT = 0.1
#: Scores of attention are cut off here, so that `exp` cannot overflow.
_MOST_SCORE = 30

#: PyTorch is optional, so its types are not checked.
Tensor = Any
T = TypeVar("T", bound=Hashable)


class Affine(NamedTuple):
    weights: Tensor
    bias: Tensor

    @staticmethod
    def random(inputs: int, outputs: int) -> "Affine":
        linear = torch.nn.Linear(inputs, outputs)
        return Affine(linear.weight, linear.bias)

    def __call__(self, vectors: Tensor) -> Tensor:
        return torch.nn.functional.linear(vectors, self.weights, self.bias)


class Layer(NamedTuple):
    """The counterpart of `_Layer` in `models/encoder.py`."""

    query: Tensor
    size: Tensor
    inner: Affine
    outer: Affine

    @staticmethod
    def random(width: int) -> "Layer":
        query = (torch.randn(width) * 0.1).requires_grad_()
        size = (torch.randn(width) * 0.1).requires_grad_()
        return Layer(query, size, inner=Affine.random(width, width), outer=Affine.random(width, width))

    def parameters(self) -> list[Tensor]:
        return [self.query, self.size, *self.inner, *self.outer]

    def to_json(self) -> Json:
        return {
            "query": _packed(self.query),
            "size": _packed(self.size),
            "inner": _packed(*self.inner),
            "outer": _packed(*self.outer),
        }

    def __call__(self, inputs: Tensor, links: Sequence[tuple[int, int, int]]) -> Tensor:
        """The vector of each whole. A link is a whole, the row in `inputs` of a part, and the part's frequency."""
        wholes, parts, counts = torch.tensor(np.array(links)).T
        whole_count = int(wholes.max()) + 1
        width = inputs.shape[1]
        scores = (inputs @ self.query / math.sqrt(width)).clamp(-_MOST_SCORE, _MOST_SCORE)
        shares = scores.exp()[parts] * counts
        totals = torch.zeros(whole_count).index_add(0, wholes, shares)
        sizes = torch.zeros(whole_count).index_add(0, wholes, counts.float())
        means = torch.zeros(whole_count, width).index_add(0, wholes, inputs[parts] * shares[:, None]) / totals[:, None]
        pooled = means + sizes.log()[:, None] * self.size
        hidden = self.inner(pooled).relu()
        return torch.nn.functional.layer_norm(pooled + self.outer(hidden), (width,))


def pretrain(data: Dataset, seed: int = 0, width: int = WIDTH, epochs: int = EPOCHS) -> Json:
    """The content of an `Encoder`."""
    outlines = data.outlines or ()
    kinds = _kinds_in(outlines)
    numbers = numbers_of(kinds)
    programs = [condensed(outline, numbers) for outline in outlines]
    # The caller's own random numbers stay as they were.
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        embeddings = torch.randn(len(kinds) + 1, width, requires_grad=True)
        head = Affine.random(width, len(data.verifiers))
        layers = [Layer.random(width) for _ in range(LAYERS)]
        _fit(embeddings, layers, head, programs, data, epochs)
    return {
        "width": width,
        "kinds": kinds,
        "embeddings": _packed(embeddings),
        "layers": [layer.to_json() for layer in layers],
    }


def _kinds_in(outlines: Iterable[Outline]) -> list[str]:
    kinds: set[str] = set()
    for outline in outlines:
        for statements in outline:
            kinds.update(*set(statements))
    return sorted(kinds)


def _fit(
    embeddings: Tensor, layers: Sequence[Layer], head: Affine, programs: Sequence[Program], data: Dataset, epochs: int
) -> None:
    """`head` tells from a program's vector which verifiers solve it. It serves only the training."""
    solved = torch.tensor(data.answers == RIGHT, dtype=torch.float32)
    # A verifier that was not run on a task has no weight in the loss.
    loss_weights = torch.tensor(data.measured, dtype=torch.float32)
    parameters = [embeddings, *head]
    for layer in layers:
        parameters += layer.parameters()
    optimiser = torch.optim.AdamW(parameters, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    steps = epochs * math.ceil(len(data) / _BATCH_SIZE)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / steps)
    for _ in range(epochs):
        for batch in torch.randperm(len(data)).split(_BATCH_SIZE):
            vectors = forward(embeddings, layers, [programs[index] for index in batch.tolist()], _DROPOUT)
            log_odds = head(vectors)
            optimiser.zero_grad()
            loss = torch.nn.functional.binary_cross_entropy_with_logits(log_odds, solved[batch], loss_weights[batch])
            loss.backward()
            optimiser.step()
            scheduler.step()


def forward(embeddings: Tensor, layers: Sequence[Layer], programs: Sequence[Program], dropout: float) -> Tensor:
    """What `Encoder.encode` computes, for many programs at once. Equal functions and statements are computed once."""
    functions = _rows(function for program in programs for function, _ in program)
    statements = _rows(statement for function in functions for statement, _ in function)
    links_by_layer = (
        [(row, kind, 1) for statement, row in statements.items() for kind in statement],
        [(row, statements[statement], count) for function, row in functions.items() for statement, count in function],
        [(row, functions[function], count) for row, program in enumerate(programs) for function, count in program],
    )
    vectors = embeddings
    for layer, links in zip(layers, links_by_layer, strict=True):
        vectors = layer(torch.nn.functional.dropout(vectors, dropout), links)
    return vectors


def _rows(values: Iterable[T]) -> dict[T, int]:
    """A row for each distinct value, in the order in which they first occur."""
    return {value: row for row, value in enumerate(dict.fromkeys(values))}


def _packed(*tensors: Tensor) -> str:
    return packed("f", np.concatenate([tensor.detach().numpy().ravel() for tensor in tensors]))
