"""The items of several files that a program can reach. The rest is neither linked nor verified."""

from collections import defaultdict
from collections.abc import Iterable

from verijury.c.frontend.linkage import Definition, Item
from verijury.c.project.objects import ObjectFile, names_of


class Reach:
    """It grows with each file that is added, as a build's files are found one after another."""

    def __init__(self, files: Iterable[ObjectFile] = ()) -> None:
        #: The numbers of the reached items of each file, in the order in which the files were added.
        self.items: dict[ObjectFile, set[int]] = {}
        #: The names with external linkage that reached items have, in the order in which they were met.
        self.externals: list[str] = []
        self._defining: dict[str, list[ObjectFile]] = defaultdict(list)
        self._followed: set[tuple[ObjectFile | None, str]] = set()
        for file in files:
            self.add(file)

    def add(self, file: ObjectFile) -> None:
        self.items[file] = set()
        for name in file.definitions:
            self._defining[name].append(file)
            if (None, name) in self._followed:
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
                if self._is_new(file, name):
                    pending += [(file, other) for other in file.declaring.get(name, ())]
                if name in file.externals and self._is_new(None, name):
                    self.externals.append(name)
                    pending += [(owner, other) for owner in self._defining[name] for other in owner.declaring[name]]

    def _is_new(self, scope: ObjectFile | None, name: str) -> bool:
        """The `scope` of a name with external linkage is None."""
        is_new = (scope, name) not in self._followed
        self._followed.add((scope, name))
        return is_new

    def reached(self, file: ObjectFile) -> list[Item]:
        return [file.items[number] for number in sorted(self.items[file])]

    def definitions(self, name: str) -> list[tuple[ObjectFile, Item, Definition]]:
        """In all files, be they reached or not."""
        return [
            (file, file.items[number], definition)
            for file in self._defining[name]
            for number, definition in file.definitions[name]
        ]


def add_to_program(reach: Reach, file: ObjectFile) -> None:
    """A run starts at `main` and at the roots."""
    reach.add(file)
    reach.follow(file, [*file.roots, *(number for number, _ in file.definitions.get("main", ()))])
