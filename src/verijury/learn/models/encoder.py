"""The learned encoder: attention from the kinds of node in a statement, to its function, to the program.

Each of the three layers weighs its inputs by a learned query, adds the logarithm of their number along a learned
direction, and passes that through a residual block with normalisation.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from operator import add, mul

from verijury.core.description import Outline
from verijury.learn.models.arrays import Json, unpack

Vector = Sequence[float]
WIDEST = 128
#: Of a larger program, the most frequent functions and statements count, and of those the longest.
MOST_FUNCTIONS, MOST_STATEMENTS = 64, 48
#: Kinds by their numbers, each statement with its frequency in the function, each function with that in the program.
Statement = tuple[int, ...]
Function = tuple[tuple[Statement, int], ...]


def condensed(outline: Outline, kinds: Mapping[str, int]) -> list[tuple[Function, int]]:
    """Equal parts are listed once. A kind that was not seen in training has the number 0."""
    numbered = {one: tuple(sorted({kinds.get(kind, 0) for kind in one})) for own in outline for one in set(own)}
    functions: Counter[Function] = Counter()
    for own in filter(None, outline):
        counts = Counter(map(numbered.__getitem__, own))
        functions[
            tuple(sorted(counts.items(), key=lambda pair: (-pair[1], -len(pair[0]), pair))[:MOST_STATEMENTS])
        ] += 1
    ranked = sorted(functions.items(), key=lambda pair: (-len(pair[0]), -pair[1], pair))
    return ranked[:MOST_FUNCTIONS] or [((((0,), 1),), 1)]


class Encoder:
    def __init__(self, content: Json) -> None:
        self.content = content
        self.width = int(content["width"])
        self.names = tuple(f"encoded.{index}" for index in range(self.width))
        self._kinds = {kind: number for number, kind in enumerate(content["kinds"], 1)}
        self._embeddings = self._rows(content["embeddings"])
        self._layers = [{key: self._rows(text) for key, text in layer.items()} for layer in content["layers"]]
        if len(self._embeddings) != len(self._kinds) + 1 or len(self._layers) != 3:
            raise ValueError("the encoder's arrays do not fit")

    def _rows(self, text: str) -> list[Vector]:
        values = unpack(text).tolist()
        return [values[start : start + self.width] for start in range(0, len(values), self.width)]

    def encode(self, outline: Outline) -> dict[str, float]:
        functions = condensed(outline, self._kinds)
        statements = {one for function, _ in functions for one, _ in function}
        vectors = {one: _layer(self._layers[0], [(self._embeddings[kind], 1) for kind in one]) for one in statements}
        parts = [(_layer(self._layers[1], [(vectors[one], n) for one, n in own]), count) for own, count in functions]
        return dict(zip(self.names, _layer(self._layers[2], parts), strict=True))


def _layer(weights: Mapping[str, list[Vector]], inputs: Sequence[tuple[Vector, int]]) -> Vector:
    (query,), (size,) = weights["query"], weights["size"]
    scores = [sum(map(mul, query, vector)) / math.sqrt(len(query)) for vector, _ in inputs]
    highest = max(scores)
    shares = [count * math.exp(score - highest) for score, (_, count) in zip(scores, inputs, strict=True)]
    total, number = sum(shares), math.log(sum(count for _, count in inputs))
    columns = zip(*(vector for vector, _ in inputs), strict=True)
    pooled = [sum(map(mul, shares, column)) / total + number * way for column, way in zip(columns, size, strict=True)]
    hidden = [max(0.0, value) for value in _affine(weights["inner"], pooled)]
    summed = list(map(add, pooled, _affine(weights["outer"], hidden)))
    mean = sum(summed) / len(summed)
    deviation = math.sqrt(sum((value - mean) ** 2 for value in summed) / len(summed) + 1e-5)
    return [(value - mean) / deviation for value in summed]


def _affine(rows: list[Vector], vector: Vector) -> list[float]:
    """The last row is the bias."""
    return [sum(map(mul, row, vector)) + bias for row, bias in zip(rows, rows[-1], strict=False)]
