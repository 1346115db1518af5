"""The checked-out repository that a file is in, and what lies inside it."""

import os
from collections.abc import Iterator
from pathlib import Path


def repository_root(file: Path) -> Path | None:
    """The nearest folder above the file that has a `.git`. Links are not followed, as one may lead out of it."""
    for folder in Path(os.path.abspath(file)).parents:
        if os.path.exists(folder / ".git"):
            return folder
    return None


def project_root(file: Path) -> Path:
    """The repository's root. Without a repository it is the working folder if the file is below, else the file's."""
    if root := repository_root(file):
        return root
    folder = Path(os.path.abspath(file)).parent
    return Path.cwd() if folder.is_relative_to(Path.cwd()) else folder


def is_inside(path: str | Path, folder: str | Path) -> bool:
    """Whether the path is in the folder once every link is followed.

    `.git` does not count as inside, as it is never checked in and may hold a token.
    """
    real = Path(os.path.realpath(path))
    root = os.path.realpath(folder)
    return real.is_relative_to(root) and ".git" not in real.relative_to(root).parts


def whole_path(path: str) -> str:
    """The absolute path. Unlike `os.path.abspath`, it knows that `link/..` is not the folder that the link is in."""
    return os.path.realpath(path) if ".." in Path(path).parts else os.path.abspath(path)


def folders_above(file: Path) -> Iterator[Path]:
    """From the file's folder up to the root of its repository. Folders below the working folder are relative."""
    for folder in Path(os.path.abspath(file)).parents:
        yield Path(os.path.relpath(folder)) if folder.is_relative_to(Path.cwd()) else folder
        if os.path.exists(folder / ".git"):
            return
