"""Training a selector, and cross-validating them all."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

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
    from verijury.studies.learning.tables import Tables

FORMAT = 1


class _Trained(NamedTuple):
    """A model's content, with the verifiers that were trained for it. `tables` is None if there was no source."""

    content: Json
    verifiers: list[str]
    tables: "Tables | None"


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
    source, recipe = _source_and_recipe(results, flags)
    target = Path(output or update or "model.json")
    check_target(target)
    if update is not None:
        if selector not in (None, "hardness") or encoder is not None:
            raise UsageError("--update is for a hardness model, which keeps its own features")
        content, verifiers, tables = _updated(model_file(update), source, _listed(drop), observer)
    elif drop:
        raise UsageError("--drop needs --update MODEL")
    elif source is None:
        raise UsageError("expected at least one source of results")
    else:
        content, verifiers, tables = _new(source, selector or "default", encoder, recipe, observer)
    write_model(content, target)
    return {
        "format": FORMAT,
        "model": os.fspath(target),
        "selector": content["selector"],
        "verifiers": content["verifiers"],
        "tasks": content["tasks"],
        "trained": verifiers,
        "features": len(content["features"]),
        "cpu_limit": content["limit"],
        "guessed_cpu_limit": tables.guessed_limit if tables else None,
        "mux": content.get("report"),
        "notes": tables.notes if tables else [],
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
    source, recipe = _source_and_recipe(results, flags)
    if source is None:
        raise UsageError("expected at least one source of results")
    names = [name for name in SELECTORS if name != "encoder"] if selectors is None else _listed(selectors)
    _check_selectors(names, encoder)
    pretrained = _pretrained(encoder)
    tables = _tables(source, observer)
    wants_all = selectors is None and encoder is None
    if wants_all and is_installed("torch") and tables.has_programs:
        names.append("encoder")
    data = _dataset(tables, pretrained, with_outlines="encoder" in names)
    if wants_all and "encoder" not in names:
        tables.notes.append("The encoder is left out, as it needs PyTorch and the tasks' programs.")
    _check_choice(data)
    if len(set(data.programs)) < 4:
        raise UsageError(f"cross-validation needs at least 4 programs, but the table has {len(set(data.programs))}")
    if len(set(data.families)) < 2:
        tables.notes.append("The tasks are of one family, so none can be held out; --families FILE names them.")
    from verijury.learn.evaluation import cross_validate

    figures = cross_validate(data, names, folds, recipe, lambda step: observer(Notice(step)))
    return {"format": FORMAT, **figures, "guessed_cpu_limit": tables.guessed_limit, "notes": tables.notes}


def _source_and_recipe(results: Results | None, flags: dict[str, Any]) -> tuple[Source | None, Recipe]:
    of_recipe = {name: value for name, value in flags.items() if name in Recipe.__dataclass_fields__}
    of_source = {name: value for name, value in flags.items() if name not in of_recipe}
    recipe = Recipe(**{name: value for name, value in of_recipe.items() if value is not None})
    check_number("the seed", recipe.seed, 0, 2**31, whole=True)
    check_number("the penalty for a wrong answer", recipe.wrong_penalty, 1, 1_000)
    check_number("the threshold", recipe.threshold, 0, 1)
    check_number("the width", recipe.width, 2, 128, whole=True)
    check_number("the number of epochs", recipe.epochs, 1, 10_000, whole=True)
    return Source(results, **of_source) if results else None, recipe


def _listed(names: str | Iterable[str]) -> list[str]:
    if isinstance(names, str):
        names = names.split(",")
    return list(dict.fromkeys(name.strip() for name in names))


def _check_selectors(names: list[str], encoder: File | None) -> None:
    unknown = [name for name in names if name not in SELECTORS] if names else [""]
    if unknown:
        raise UsageError(f"the selectors are {', '.join(SELECTORS)}; {unknown[0]!r} is not one")
    if "encoder" in names:
        if encoder is not None:
            raise UsageError("the selector `encoder` trains an encoder of its own, so it takes no --encoder")
        require("torch", "Training an encoder")


def _pretrained(name: File | None) -> "Encoder | None":
    if name is None:
        return None
    encoder = read_model(model_file("encoder" if name == "shipped" else name)).encoder
    if encoder is None:
        raise UsageError(f"{name} has no encoder; `verijury train --selector encoder` makes one")
    return encoder


def _tables(source: Source, observer: Observer) -> "Tables":
    """This and the training are imported late, as they need an extra that may not be installed."""
    require("sklearn", "Training")
    from verijury.studies.learning.tables import Tables

    return Tables(source, observer)


def _dataset(tables: "Tables", encoder: "Encoder | None", *, with_outlines: bool = False) -> "Dataset":
    """With an encoder, its vectors are the features."""
    if encoder is None:
        return tables.dataset(with_outlines=with_outlines)
    from verijury.learn.training.selectors import encoded

    return encoded(tables.dataset(with_outlines=True), encoder)


def _check_choice(data: "Dataset") -> None:
    if len(data.verifiers) < 2:
        raise UsageError(f"there is nothing to choose, as the table has only {data.verifiers[0]}")


def _new(source: Source, selector: str, encoder: File | None, recipe: Recipe, observer: Observer) -> _Trained:
    _check_selectors([selector], encoder)
    pretrained = _pretrained(encoder)
    tables = _tables(source, observer)
    data = _dataset(tables, pretrained, with_outlines=selector == "encoder")
    # A hardness model of one verifier can get others by --update.
    if selector in ("default", "mux"):
        _check_choice(data)
    from verijury.learn.training.selectors import trained

    content = trained(selector, data, recipe)
    return _Trained(content, content["verifiers"], tables)


def _updated(file: Path, source: Source | None, dropped: list[str], observer: Observer) -> _Trained:
    model = read_model(file)
    if not isinstance(model, Hardness):
        raise UsageError(f"only a hardness model can be updated, and {file} is of the selector {model.selector}")
    if unknown := [name for name in dropped if name not in model.verifiers]:
        raise UsageError(f"the model has no verifier {unknown[0]!r}; it has {', '.join(model.verifiers)}")
    content, added, tables = _extended(model, source, observer) if source else _Trained(model.content, [], None)
    if not added and not dropped:
        raise UsageError("nothing would change: give runs of a new verifier, or name one with --use or --drop")
    kept = {name: part for name, part in content["models"].items() if name not in dropped}
    if not kept:
        raise UsageError("a model needs at least one verifier")
    content = content | {"verifiers": list(kept), "models": kept}
    return _Trained(content, [name for name in added if name in kept], tables)


def _extended(model: Hardness, source: Source, observer: Observer) -> _Trained:
    """The verifiers that `use` names are trained, or else those that the model lacks."""
    tables = _tables(source, observer)
    data = _dataset(tables, model.encoder)
    if lacking := [name for name in model.features if name not in data.names]:
        raise UsageError(f"the model needs the feature {lacking[0]!r}, which these tasks do not have")
    from verijury.learn.training.hardness import with_verifiers

    columns = [data.names.index(name) for name in model.features]
    data = replace(data, names=model.features, features=data.features[:, columns])
    added = [name for name in data.verifiers if source.use is not None or name not in model.verifiers]
    return _Trained(with_verifiers(model.content, data, added), added, tables)
