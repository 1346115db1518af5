"""Pretraining the encoder, with PyTorch, to tell which verifiers solve a task."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from verijury.learn.data import RIGHT, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.models.encoder import Function, condensed
from verijury.learn.training.common import packed

WIDTH, EPOCHS = 32, 30
_BATCH, _RATE, _DECAY, _DROPOUT = 32, 3e-3, 0.05, 0.1
Weights = dict[str, Any]


def pretrain(data: Dataset, seed: int = 0, width: int = WIDTH, epochs: int = EPOCHS) -> Json:
    kinds = sorted({kind for outline in data.outlines or () for own in outline for one in set(own) for kind in one})
    numbers = {kind: number for number, kind in enumerate(kinds, 1)}
    programs = [condensed(outline, numbers) for outline in data.outlines or ()]
    solved, measured = (torch.tensor(flags, dtype=torch.float32) for flags in (data.answers == RIGHT, data.measured))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        embeddings, head = torch.randn(len(kinds) + 1, width, requires_grad=True), _affine(width, len(data.verifiers))
        layers = [_new_layer(width) for _ in range(3)]
        parameters = [embeddings, *head, *(one for layer in layers for part in layer.values() for one in part)]
        optimiser = torch.optim.AdamW(parameters, _RATE, weight_decay=_DECAY)
        steps = epochs * math.ceil(len(data) / _BATCH)
        rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / steps)
        for batch in (batch for _ in range(epochs) for batch in torch.randperm(len(data)).split(_BATCH)):
            vectors = forward(embeddings, layers, [programs[index] for index in batch.tolist()], _DROPOUT)
            odds = torch.nn.functional.linear(vectors, *head)
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(odds, solved[batch], measured[batch]).backward()
            optimiser.step()
            rates.step()
    return {
        "width": width,
        "kinds": kinds,
        "embeddings": _packed([embeddings]),
        "layers": [{key: _packed(part) for key, part in layer.items()} for layer in layers],
    }


def forward(
    embeddings: Any, layers: Sequence[Weights], programs: Sequence[list[tuple[Function, int]]], dropout: float
) -> Any:
    """What `Encoder.encode` computes, for many programs at once."""
    functions = {own: index for index, own in enumerate(dict.fromkeys(own for one in programs for own, _ in one))}
    statements = {one: index for index, one in enumerate(dict.fromkeys(one for own in functions for one, _ in own))}
    links = (
        [(index, kind, 1) for one, index in statements.items() for kind in one],
        [(index, statements[one], count) for own, index in functions.items() for one, count in own],
        [(index, functions[own], count) for index, one in enumerate(programs) for own, count in one],
    )
    vectors = embeddings
    for layer, triples in zip(layers, links, strict=True):
        vectors = _layer(layer, torch.nn.functional.dropout(vectors, dropout), *torch.tensor(np.array(triples)).T)
    return vectors


def _layer(weights: Weights, inputs: Any, owners: Any, parts: Any, counts: Any) -> Any:
    size, width = int(owners.max()) + 1, inputs.shape[1]
    scores = (inputs @ weights["query"][0] / math.sqrt(width)).clamp(-30, 30)
    shares = scores.exp()[parts] * counts
    totals, numbers = (torch.zeros(size).index_add(0, owners, values) for values in (shares, counts.float()))
    pooled = torch.zeros(size, width).index_add(0, owners, inputs[parts] * shares[:, None]) / totals[:, None]
    pooled = pooled + numbers.log()[:, None] * weights["size"][0]
    hidden = torch.nn.functional.linear(pooled, *weights["inner"]).relu()
    return torch.nn.functional.layer_norm(pooled + torch.nn.functional.linear(hidden, *weights["outer"]), (width,))


def _new_layer(width: int) -> Weights:
    vectors = {key: [(torch.randn(width) * 0.1).requires_grad_()] for key in ("query", "size")}
    return vectors | {key: _affine(width, width) for key in ("inner", "outer")}


def _affine(inputs: int, outputs: int) -> list[Any]:
    return list(torch.nn.Linear(inputs, outputs).parameters())


def _packed(parts: Sequence[Any]) -> str:
    return packed("f", np.concatenate([part.detach().numpy().ravel() for part in parts]))
