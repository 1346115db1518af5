"""The selectors by name."""

from dataclasses import replace

import numpy as np

from verijury.core.description import Outline
from verijury.learn.data import Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.models.encoder import Encoder
from verijury.learn.recipe import Recipe
from verijury.learn.training import default, hardness, mux


def trained(selector: str, data: Dataset, recipe: Recipe) -> Json:
    """The content of a model."""
    if selector == "default":
        return default.train(data, recipe.seed, recipe.wrong_penalty or default.WRONG_PENALTY)
    if selector == "mux":
        threshold = mux.THRESHOLD if recipe.threshold is None else recipe.threshold
        return mux.train(data, recipe.seed, recipe.wrong_penalty or mux.WRONG_PENALTY, threshold)
    if selector == "hardness":
        return hardness.train(data)
    assert selector == "encoder"
    # Only this selector needs PyTorch.
    from verijury.learn.training import encoder

    weights = encoder.pretrain(data, recipe.seed, recipe.width or encoder.WIDTH, recipe.epochs or encoder.EPOCHS)
    return hardness.train(encoded(data, Encoder(weights))) | {"selector": "encoder"}


def encoded(data: Dataset, encoder: Encoder) -> Dataset:
    """The same runs, with the encoder's vectors for features. The encoder becomes part of a model."""
    outlines: list[Outline] = list(data.outlines or ())
    vectors = np.array([list(encoder.encode(outline).values()) for outline in outlines])
    return replace(data, names=encoder.names, features=vectors, origin=data.origin | {"encoder": encoder.content})
