"""Training a selector, and cross-validating them all."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verijury.core.errors import UsageError
from verijury.core.events import Notice, Observer, ignore
from verijury.jury.selection import model_file
from verijury.learn.models.arrays import Json
from verijury.learn.models.hardness import Hardness
from verijury.learn.models.stored import check_target, read_model, write_model
from verijury.learn.recipe import SELECTORS, Recipe
from verijury.studies.learning.source import File, Results, Source, check_number, is_installed, require

if TYPE_CHECKING:
    from verijury.learn.data import Dataset
    from verijury.learn.models.encoder import Encoder

FORMAT = 1


def train(
    results: Results | None,
    output: File | None = None,
    *,
    selector: str | None = None,
    encoder: File | None = None,
    update: File | None = None,
    drop: str | Iterable[str] = (),
    observer: Observer = ignore,
    **flags: Any,
) -> Json:
    """Write a model, and return what `verijury train --json` prints. The arguments are its flags."""
    source, recipe = _apart(results, flags)
    target = Path(output or update or "model.json")
    check_target(target)
    if update is not None:
        if selector not in (None, "hardness") or encoder is not None:
            raise UsageError("--update is for a hardness model, which keeps its own features")
        content, changed, notes = _updated(model_file(update), source, _listed(drop), observer)
    elif source is None or drop:
        raise UsageError("--drop needs --update MODEL" if drop else "expected at least one source of results")
    else:
        (selector,) = _selectors([selector or "default"], encoder)
        data, notes = _dataset(source, selector == "encoder", _encoder(encoder), observer)
        _check_choice(data, selector)
        from verijury.learn.training.selectors import trained

        content = trained(selector, data, recipe)
        changed = content["verifiers"]
    write_model(content, target)
    about = {key: content[key] for key in ("selector", "verifiers", "tasks")}
    counts = {"trained": changed, "features": len(content["features"]), "cpu_limit": content["limit"]}
    return {
        "format": FORMAT,
        "model": os.fspath(target),
        **about,
        **counts,
        "mux": content.get("report"),
        "notes": notes,
    }


def evaluate(
    results: Results,
    *,
    selectors: str | Iterable[str] | None = None,
    folds: int = 10,
    encoder: File | None = None,
    observer: Observer = ignore,
    **flags: Any,
) -> Json:
    """Everything that `verijury evaluate --json` prints. The arguments are its flags."""
    check_number("the number of folds", folds, 2, 100, whole=True)
    source, recipe = _apart(results, flags)
    if source is None:
        raise UsageError("expected at least one source of results")
    names = _selectors(_listed(selectors) if selectors is not None else SELECTORS[:-1], encoder)
    may_encode = selectors is None and encoder is None and is_installed("torch")
    data, notes = _dataset(source, "encoder" in names or (None if may_encode else False), _encoder(encoder), observer)
    if selectors is None and encoder is None:
        names += ["encoder"] * bool(data.outlines)
        notes += ["The encoder is left out, as it needs PyTorch and the tasks' programs."] * (not data.outlines)
    _check_choice(data, "default")
    if len(set(data.programs)) < 4:
        raise UsageError(f"cross-validation needs at least 4 programs, but the table has {len(set(data.programs))}")
    if len(set(data.families)) < 2:
        notes.append("The tasks are of one family, so none can be held out; --families FILE names them.")
    from verijury.learn.evaluation import cross_validate

    answer = cross_validate(data, names, folds, recipe, lambda step: observer(Notice(step)))
    return {"format": FORMAT, **answer, "notes": notes}


def _apart(results: Results | None, flags: dict[str, Any]) -> tuple[Source | None, Recipe]:
    own = {key: flags.pop(key) for key in Recipe.__dataclass_fields__ if key in flags}
    recipe = Recipe(**{key: value for key, value in own.items() if value is not None})
    check_number("the seed", recipe.seed, 0, 2**31, whole=True)
    check_number("the penalty for a wrong answer", recipe.wrong_penalty, 1, 1_000)
    check_number("the threshold", recipe.threshold, 0, 1)
    check_number("the width", recipe.width, 2, 128, whole=True)
    check_number("the number of epochs", recipe.epochs, 1, 10_000, whole=True)
    return Source(results, **flags) if results else None, recipe


def _listed(names: str | Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in (names.split(",") if isinstance(names, str) else names)))


def _selectors(names: Iterable[str], encoder: File | None) -> list[str]:
    for name in (names := list(names)) or [""]:
        if name not in SELECTORS:
            raise UsageError(f"the selectors are {', '.join(SELECTORS)}; {name!r} is not one")
    if "encoder" in names:
        if encoder is not None:
            raise UsageError("the selector `encoder` trains an encoder of its own, so it takes no --encoder")
        require("torch", "Training an encoder")
    return names


def _encoder(name: File | None) -> "Encoder | None":
    encoder = name is not None and read_model(model_file("encoder" if name == "shipped" else name)).encoder
    if encoder is None:
        raise UsageError(f"{name} has no encoder; `verijury train --selector encoder` makes one")
    return encoder or None


def _dataset(
    source: Source, outlines: bool | None, encoder: "Encoder | None", observer: Observer
) -> "tuple[Dataset, list[str]]":
    """With None for `outlines`, they are read if the source says where its programs are."""
    require("sklearn", "Training")
    from verijury.learn.training.selectors import encoded
    from verijury.studies.learning.tables import Tables

    tables = Tables(source, observer)
    data = tables.dataset(bool(encoder) or (tables.has_programs if outlines is None else outlines))
    return encoded(data, encoder) if encoder else data, tables.notes


def _check_choice(data: "Dataset", selector: str) -> None:
    if len(data.verifiers) < 2 and selector in ("default", "mux"):
        raise UsageError(f"there is nothing to choose, as the table has only {data.verifiers[0]}")


def _updated(
    file: Path, source: Source | None, dropped: list[str], observer: Observer
) -> tuple[Json, list[str], list[str]]:
    """The verifiers that `use` names are trained, or else those that the model lacks."""
    model = read_model(file)
    if not isinstance(model, Hardness):
        raise UsageError(f"only a hardness model can be updated, and {file} is of the selector {model.selector}")
    if unknown := next((name for name in dropped if name not in model.verifiers), None):
        raise UsageError(f"the model has no verifier {unknown!r}; it has {', '.join(model.verifiers)}")
    content, added, notes = model.content, list[str](), list[str]()
    if source is not None:
        data, notes = _dataset(source, False, model.encoder, observer)
        if lacking := next((name for name in model.features if name not in data.names), None):
            raise UsageError(f"the model needs the feature {lacking!r}, which these tasks do not have")
        from verijury.learn.training.hardness import with_verifiers

        columns = [data.names.index(name) for name in model.features]
        added = [name for name in data.verifiers if source.use is not None or name not in model.verifiers]
        content = with_verifiers(
            content, replace(data, names=model.features, features=data.features[:, columns]), added
        )
    kept = {name: own for name, own in content["models"].items() if name not in dropped}
    if not kept or not (added or dropped):
        raise UsageError(
            "a model needs at least one verifier"
            if dropped
            else "nothing would change: give runs of a new verifier, or name one with --use or --drop"
        )
    return content | {"verifiers": list(kept), "models": kept}, [name for name in added if name in kept], notes
