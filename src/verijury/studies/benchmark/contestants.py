"""The columns of a benchmark: a verifier alone, or a jury under a strategy."""

import os
import re
from collections import Counter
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
#: The `:NAME` of `FILE.py:NAME`.
_OBJECT_NAME = re.compile(r"(?<=\.py):\w+$")
#: A text in quotes, or a value of YAML. The lookahead lets texts overlap, so an apostrophe cannot hide the next one.
_TEXT = re.compile(r"""(?=["']([^"'\n\0]{1,300})["'])|(?:!include|:)[ \t]+([^\s"'\0]{1,300})""")
#: A path after `{here}/`, unless a shell writes to it with `>`.
_HERE = re.compile(r"""(?<!>)(?<!> )\{here\}/([^\s"';|&<>()\0]{1,300})""")
_IMPORT = re.compile(r"^\s*(?:from|import) (\w+)", re.MULTILINE)


class Descriptions(NamedTuple):
    """The files that describe some verifiers, and a digest of what is in them."""

    files: tuple[Path, ...] = ()
    digest: str = ""


class Contestant(NamedTuple):
    name: str
    #: None for the default jury.
    members: "list[Member] | None"
    #: None for a verifier alone.
    strategy: str | None
    descriptions: Descriptions = Descriptions()
    #: The user's model, for the strategy `select`.
    model: str | None = None


def contestants(options: Options) -> list[Contestant]:
    """`--use` has a column between each pair of commas: NAME, A+B, STRATEGY:A+B, or a strategy for the default jury."""
    strategy = "select" if options.selects() else options.strategy
    if isinstance(options.use, list | tuple) and not options.use:
        raise UsageError("expected at least one verifier")
    columns = split_members(strategy if options.use is None else options.use)
    chosen = [_with_model(_contestant(column, strategy), options.model) for column in columns]
    if options.model is not None and not any(contestant.model for contestant in chosen):
        raise UsageError("--model is for a column that selects, such as `select` or select:A+B")
    for name, count in Counter(contestant.name for contestant in chosen).items():
        if count > 1:
            raise UsageError(f"two of the verifiers are named {name!r}; give one another name")
    return chosen


def _with_model(contestant: Contestant, name: str | os.PathLike[str] | None) -> Contestant:
    """A model is part of the version, so that the runs of two models are two columns."""
    if contestant.strategy != "select" or name is None:
        return contestant
    from verijury.jury.selection import model_file
    from verijury.learn.models.stored import SHIPPED, read_model

    file = model_file(name)
    # A bad model is refused before any run.
    read_model(file)
    files, digest = contestant.descriptions
    # A worker has the shipped models itself.
    if file not in SHIPPED.values():
        files += (file,)
    return contestant._replace(model=os.fspath(name), descriptions=Descriptions(files, digest))


def _contestant(column: "Member", strategy: str) -> Contestant:
    if not isinstance(column, str | os.PathLike):
        return Contestant(resolve(column).name, [column], None)
    text = os.fspath(column)
    if text in STRATEGIES:
        return Contestant(text, None, text)
    prefix, _, rest = text.partition(":")
    if prefix in STRATEGIES:
        strategy = prefix
        text = rest
    # A file may have a plus sign in its name.
    members = [text] if _file_of(text) else list(dict.fromkeys(part.strip() for part in text.split("+")))
    name = "+".join(resolve(member).name for member in members)
    if len(members) == 1:
        return Contestant(name, [text], None, descriptions_of(members))
    if strategy != "auto":
        name = f"{strategy}:{name}"
    return Contestant(name, list(members), strategy, descriptions_of(members))


def descriptions_of(members: Sequence[str]) -> Descriptions:
    all_files: list[Path] = []
    digests = []
    for member in members:
        if file := _file_of(member):
            files, digest = with_mentioned(file, _DESCRIPTION_LIMIT, _mentions)
            all_files += files
            object_name = _OBJECT_NAME.search(member)
            digests.append(digest[:12] + object_name[0] if object_name else digest[:12])
    return Descriptions(tuple(all_files), " ".join(digests))


def _file_of(member: str) -> Path | None:
    file = Path(_OBJECT_NAME.sub("", member))
    return file if file.suffix.lower() in _DESCRIPTIONS and os.path.isfile(file) else None


def _mentions(file: Path, content: bytes) -> Iterator[Path]:
    """Descriptions, modules and small programs beside it. Other files may be ones that the verifier writes."""
    if file.suffix.lower() not in _DESCRIPTIONS:
        return
    text = as_text(content)
    after_here = _HERE.findall(text)
    names = [quoted or value for quoted, value in _TEXT.findall(text)] + after_here
    if file.suffix == ".py":
        names += _files_of_modules(_IMPORT.findall(text), file.parent)
    for name in names:
        name = _OBJECT_NAME.sub("", name.removeprefix("{here}/"))
        path = file.parent / name
        if os.path.isabs(name) or not os.path.isfile(path) or os.path.getsize(path) > _DESCRIPTION_LIMIT:
            continue
        is_program = path.suffix.lower() == ".sh" or os.access(path, os.X_OK)
        if is_program or name in after_here or path.suffix.lower() in _DESCRIPTIONS:
            yield path


def _files_of_modules(modules: Sequence[str], folder: Path) -> list[str]:
    """Each may be one file or a package."""
    names = [f"{module}.py" for module in modules]
    for module in modules:
        names += [str(file.relative_to(folder)) for file in sorted((folder / module).rglob("*.py"))]
    return names
