"""What a user may choose of a training."""

from dataclasses import dataclass

SELECTORS = ("default", "hardness", "mux", "encoder")


@dataclass(frozen=True)
class Recipe:
    """The fields are flags of `train`. None stands for the selector's own value."""

    seed: int = 0
    wrong_penalty: float | None = None
    threshold: float | None = None
    width: int | None = None
    epochs: int | None = None
