"""The learned encoder: attention from the kinds of node in a statement, to its function, to the program.

Each of the three layers weighs its inputs by a learned query, adds the logarithm of their number along a learned
direction, and passes that through a residual block with normalisation.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from operator import add, mul
from typing import NamedTuple

from verijury.core.description import Outline
from verijury.learn.models.arrays import Json, rows_of, unpack

Vector = Sequence[float]
LAYERS = 3
#: Of a larger program, only so many functions count, and so many distinct statements of each.
MOST_FUNCTIONS = 64
MOST_STATEMENTS = 48
#: The number of every kind of node that was not seen in training.
_UNSEEN_KIND = 0
#: What PyTorch's `layer_norm` adds to the variance.
_EPSILON = 1e-5

#: The numbers of the kinds of node in it.
Statement = tuple[int, ...]
#: Its distinct statements, each with its frequency.
Function = tuple[tuple[Statement, int], ...]
#: Its distinct functions, each with its frequency.
Program = list[tuple[Function, int]]


def condensed(outline: Outline, kinds: Mapping[str, int]) -> Program:
    """The outline with numbers for the kinds, and with equal parts listed once."""
    distinct = {statement for statements in outline for statement in set(statements)}
    numbered = {statement: _numbered(statement, kinds) for statement in distinct}
    functions: Counter[Function] = Counter()
    for statements in outline:
        if statements:
            counts = Counter(numbered[statement] for statement in statements)
            functions[tuple(sorted(counts.items(), key=_frequent_first)[:MOST_STATEMENTS])] += 1
    if not functions:
        # A layer needs an input, so an empty program has one statement of an unseen kind.
        statement = (_UNSEEN_KIND,)
        functions[((statement, 1),)] = 1
    return sorted(functions.items(), key=_varied_first)[:MOST_FUNCTIONS]


def _numbered(statement: Sequence[str], kinds: Mapping[str, int]) -> Statement:
    return tuple(sorted({kinds.get(kind, _UNSEEN_KIND) for kind in statement}))


def _frequent_first(counted: tuple[Statement, int]) -> tuple[int, int, Statement]:
    statement, frequency = counted
    return -frequency, -len(statement), statement


def _varied_first(counted: tuple[Function, int]) -> tuple[int, int, Function]:
    function, frequency = counted
    return -len(function), -frequency, function


class _Affine(NamedTuple):
    weights: Sequence[Vector]
    bias: Vector

    @staticmethod
    def unpacked(text: str, width: int) -> "_Affine":
        *weights, bias = rows_of(unpack(text), width)
        return _Affine(weights, bias)

    def __call__(self, vector: Vector) -> list[float]:
        return [sum(map(mul, row, vector)) + bias for row, bias in zip(self.weights, self.bias, strict=True)]


class _Layer(NamedTuple):
    query: Vector
    #: The direction along which the number of inputs is added.
    size: Vector
    #: The two halves of the residual block.
    inner: _Affine
    outer: _Affine

    @staticmethod
    def unpacked(content: Json, width: int) -> "_Layer":
        (query,) = rows_of(unpack(content["query"]), width)
        (size,) = rows_of(unpack(content["size"]), width)
        return _Layer(query, size, _Affine.unpacked(content["inner"], width), _Affine.unpacked(content["outer"], width))

    def __call__(self, inputs: Sequence[tuple[Vector, int]]) -> Vector:
        """The vector of a whole, from the vector and the frequency of each of its parts."""
        pooled = self._pooled([vector for vector, _ in inputs], [count for _, count in inputs])
        hidden = [max(0.0, value) for value in self.inner(pooled)]
        return _normalised(list(map(add, pooled, self.outer(hidden))))

    def _pooled(self, vectors: Sequence[Vector], counts: Sequence[int]) -> list[float]:
        scores = [sum(map(mul, self.query, vector)) / math.sqrt(len(self.query)) for vector in vectors]
        # A softmax, from the highest score down so that nothing overflows.
        highest = max(scores)
        shares = [count * math.exp(score - highest) for score, count in zip(scores, counts, strict=True)]
        total = sum(shares)
        mean = [sum(map(mul, shares, column)) / total for column in zip(*vectors, strict=True)]
        log_count = math.log(sum(counts))
        return [value + log_count * direction for value, direction in zip(mean, self.size, strict=True)]


def _normalised(vector: Vector) -> list[float]:
    mean = sum(vector) / len(vector)
    deviation = math.sqrt(sum((value - mean) ** 2 for value in vector) / len(vector) + _EPSILON)
    return [(value - mean) / deviation for value in vector]


class Encoder:
    def __init__(self, content: Json) -> None:
        self.content = content
        self.width = int(content["width"])
        self.names = tuple(f"encoded.{index}" for index in range(self.width))
        self._kinds = numbers_of(content["kinds"])
        self._embeddings = rows_of(unpack(content["embeddings"]), self.width)
        self._layers = [_Layer.unpacked(layer, self.width) for layer in content["layers"]]
        if len(self._embeddings) != len(self._kinds) + 1 or len(self._layers) != LAYERS:
            raise ValueError("the encoder's arrays do not fit")

    def encode(self, outline: Outline) -> dict[str, float]:
        statement_layer, function_layer, program_layer = self._layers
        program = condensed(outline, self._kinds)
        statement_vectors = {}
        for statement in {statement for function, _ in program for statement, _ in function}:
            statement_vectors[statement] = statement_layer([(self._embeddings[kind], 1) for kind in statement])
        function_vectors = []
        for function, frequency in program:
            vector = function_layer([(statement_vectors[statement], count) for statement, count in function])
            function_vectors.append((vector, frequency))
        return dict(zip(self.names, program_layer(function_vectors), strict=True))


def numbers_of(kinds: Sequence[str]) -> dict[str, int]:
    """The row of each kind in the embeddings."""
    return {kind: number for number, kind in enumerate(kinds, _UNSEEN_KIND + 1)}
