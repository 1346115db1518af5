"""The columns of a benchmark: a verifier alone, or a jury under a strategy."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.app.members import resolve, split_members
from verijury.core.errors import UsageError
from verijury.core.options import STRATEGIES
from verijury.files.mentions import with_mentioned
from verijury.files.read import as_text
from verijury.registry.languages import Member, Options

_DESCRIPTIONS = (".toml", ".cvt", ".yml", ".yaml", ".py", ".prp")
_DESCRIPTION_LIMIT = 1_000_000


class Contestant(NamedTuple):
    """`members` is None for the default jury, and `strategy` is None for a verifier alone.

    `files` are those that describe its members, and `digest` stands for what is in them.
    """

    name: str
    members: "list[Member] | None"
    strategy: str | None
    files: tuple[Path, ...] = ()
    digest: str = ""
    #: The user's model, for the strategy `select`.
    model: str | None = None


def contestants(options: Options) -> list[Contestant]:
    """`--use` has a column between each pair of commas: NAME, A+B, STRATEGY:A+B, or a strategy for the default jury."""
    strategy = "select" if options.selects() else options.strategy
    if isinstance(options.use, list | tuple) and not options.use:
        raise UsageError("expected at least one verifier")
    columns = split_members(strategy if options.use is None else options.use)
    chosen = [_with_model(_contestant(column, strategy), options.model) for column in columns]
    if options.model is not None and not any(one.model for one in chosen):
        raise UsageError("--model is for a column that selects, such as `select` or select:A+B")
    names = [one.name for one in chosen]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"two of the verifiers are named {twice!r}; give one another name")
    return chosen


def _with_model(contestant: Contestant, name: str | os.PathLike[str] | None) -> Contestant:
    """A model is part of the version, so that the runs of two models are two columns."""
    if contestant.strategy != "select" or name is None:
        return contestant
    from verijury.jury.selection import model_file
    from verijury.learn.models.stored import SHIPPED, read_model

    read_model(file := model_file(name))
    return contestant._replace(model=os.fspath(name), files=contestant.files + (file,) * (file not in SHIPPED.values()))


def _contestant(given: "Member", strategy: str) -> Contestant:
    if not isinstance(given, str | os.PathLike):
        return Contestant(resolve(given).name, [given], None)
    word = os.fspath(given)
    if word in STRATEGIES:
        return Contestant(word, None, word)
    stated, _, rest = word.partition(":")
    if stated in STRATEGIES:
        strategy, word = stated, rest
    words = [word] if _file_of(word) else list(dict.fromkeys(part.strip() for part in word.split("+")))
    name = "+".join(resolve(one).name for one in words)
    files, digest = described(words)
    if len(words) == 1:
        return Contestant(name, [word], None, files, digest)
    return Contestant(name if strategy == "auto" else f"{strategy}:{name}", [*words], strategy, files, digest)


def described(words: Sequence[str]) -> tuple[tuple[Path, ...], str]:
    """The files that describe some verifiers, and a digest of them."""
    found = {word: with_mentioned(file, _DESCRIPTION_LIMIT, _mentions) for word in words if (file := _file_of(word))}
    marks = (digest[:12] + "".join(re.findall(r"(?<=\.py):\w+$", word)) for word, (_, digest) in found.items())
    return tuple(file for files, _ in found.values() for file in files), " ".join(marks)


def _file_of(word: str) -> Path | None:
    file = Path(re.sub(r"(?<=\.py):\w+$", "", word))
    return file if file.suffix.lower() in _DESCRIPTIONS and os.path.isfile(file) else None


def _mentions(file: Path, content: bytes) -> Iterator[Path]:
    """Descriptions, modules and small programs beside it. Other files may be ones that the verifier writes."""
    text = as_text(content) if file.suffix.lower() in _DESCRIPTIONS else ""
    quoted = re.findall(r"""(?=["']([^"'\n\0]{1,300})["'])|(?:!include|:)[ \t]+([^\s"'\0]{1,300})""", text)
    modules = re.findall(r"^\s*(?:from|import) (\w+)", text, re.MULTILINE) if file.suffix == ".py" else []
    beside = re.findall(r"""(?<!>)(?<!> )\{here\}/([^\s"';|&<>()\0]{1,300})""", text)
    packaged = (inner for module in modules for inner in sorted((file.parent / module).rglob("*.py")))
    names = [*map("".join, quoted), *beside, *(f"{module}.py" for module in modules)]
    for name in [*names, *(str(inner.relative_to(file.parent)) for inner in packaged)]:
        name = re.sub(r"^\{here\}/|(?<=\.py):\w+$", "", name)
        path = file.parent / name
        is_small = not os.path.isabs(name) and os.path.isfile(path) and os.path.getsize(path) <= _DESCRIPTION_LIMIT
        if is_small and (name in beside or path.suffix.lower() in (*_DESCRIPTIONS, ".sh") or os.access(path, os.X_OK)):
            yield path
