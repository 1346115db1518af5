"""The items of several files that a program can reach. The rest is neither linked nor verified."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from verijury.c.frontend.linkage import Definition, Item, Strength
from verijury.c.project.objects import ObjectFile, names_of


class Defined(NamedTuple):
    """A definition with external linkage, and where it is."""

    file: ObjectFile
    item: Item
    definition: Definition

    @property
    def strength(self) -> Strength:
        return self.definition.strength

    @property
    def place(self) -> str:
        return self.file.place(self.definition.at)


class Reach:
    """It grows with each file that is added, as a build's files are found one after another."""

    def __init__(self, files: Iterable[ObjectFile] = ()) -> None:
        #: The numbers of the reached items of each file, in the order in which the files were added.
        self.items: dict[ObjectFile, set[int]] = {}
        #: The names with external linkage that reached items have, in the order in which they were met.
        self.externals: list[str] = []
        self._defining: dict[str, list[ObjectFile]] = defaultdict(list)
        self._followed_externals: set[str] = set()
        self._followed_in_file: set[tuple[ObjectFile, str]] = set()
        for file in files:
            self.add(file)

    def add(self, file: ObjectFile) -> None:
        self.items[file] = set()
        for name in file.definitions:
            self._defining[name].append(file)
            if name in self._followed_externals:
                self.follow(file, file.declaring[name])

    def follow(self, file: ObjectFile, numbers: Iterable[int]) -> None:
        """Reach these items of the file, and all that they name."""
        pending = [(file, number) for number in numbers]
        while pending:
            file, number = pending.pop()
            if number in self.items[file]:
                continue
            self.items[file].add(number)
            for name in names_of(file.items[number]):
                if (file, name) not in self._followed_in_file:
                    self._followed_in_file.add((file, name))
                    pending += [(file, other) for other in file.declaring.get(name, ())]
                if name in file.externals and name not in self._followed_externals:
                    self._followed_externals.add(name)
                    self.externals.append(name)
                    pending += [(owner, other) for owner in self._defining[name] for other in owner.declaring[name]]

    def reached(self, file: ObjectFile) -> list[Item]:
        return [file.items[number] for number in sorted(self.items[file])]

    def definitions(self, name: str) -> list[Defined]:
        """In all files, be they reached or not."""
        return [
            Defined(file, file.items[number], definition)
            for file in self._defining[name]
            for number, definition in file.definitions[name]
        ]

    def strengths(self, name: str) -> set[Strength]:
        return {defined.strength for defined in self.definitions(name)}


def add_to_program(reach: Reach, file: ObjectFile) -> None:
    """A run starts at `main` and at the roots."""
    reach.add(file)
    mains = [number for number, _ in file.definitions.get("main", ())]
    reach.follow(file, [*file.roots, *mains])
