"""What a `verijury.toml` may say if it was found, and not named by `--config`.

Such a file comes with the repository, perhaps from a stranger's pull request. It may describe the program, state
preconditions and set limits. It may not name code, lead out of the repository, or switch a check off.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from verijury.core.options import Setting
from verijury.files.repository import is_inside, repository_root
from verijury.registry.languages import DEFAULT, languages


def objection(key: str, setting: Setting, values: Sequence[object], file: Path) -> str | None:
    """What the found `file` may not do by giving these values. A setting that says nothing is refused, to be safe."""
    if setting.is_harmless:
        return None
    if setting.is_path:
        outside = [str(value) for value in values if not _may_name(str(value), setting, file)]
        return f"name {outside[0]!r}, which is outside the repository" if outside else None
    if setting.objection:
        return setting.objection(values)
    return f"set `{key.replace('_', '-')}`"


def objection_to_use(values: Sequence[object]) -> str | None:
    """Any other member is code, or a command."""
    for name in _names(values):
        if not any(member.name == name for language in languages() for member in language.default_jury()):
            return f"name {name!r}, which is no built-in or installed verifier"
    return None


def objection_to_property(values: Sequence[object]) -> str | None:
    """It may add checks, and take none away."""
    names = _names(values)
    known = [name for name, _, _ in DEFAULT.properties]
    if unknown := [name for name in names if name not in known]:
        return f"name {unknown[0]!r}, which is no built-in property"
    omitted = [name for name, _, is_default in DEFAULT.properties if is_default and name not in names]
    return f"leave out {', '.join(omitted)}" if omitted else None


def is_in_its_repository(path: str | Path, file: Path) -> bool:
    """Without a repository, the folder of the found `file` stands for it."""
    return is_inside(path, repository_root(file) or file.parent)


def _names(values: Sequence[object]) -> list[str]:
    return [name.strip() for value in values for name in str(value).split(",")]


def _may_name(name: str, setting: Setting, file: Path) -> bool:
    # After a link, `..` leads elsewhere than in the normalised path that is used later, so both are checked.
    written = file.parent / name
    normalised = os.path.normpath(written)
    if any(is_inside(normalised, folder) for folder in setting.open_folders):
        return True
    return is_in_its_repository(written, file) and is_in_its_repository(normalised, file)
