"""The names that are private to a file: static functions and variables, typedef names, tags and enumeration constants.

In one text, each needs a spelling of its own. But a type that several files define alike, as from a header, must stay
one type, or else their declarations of a function would disagree.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from verijury.c.analysis.library import UNIT
from verijury.c.frontend.linkage import Item
from verijury.c.project.objects import ObjectFile, names_of
from verijury.c.project.reach import Reach

#: A private name in its file.
Private = tuple[ObjectFile, str]
#: A line marker, or in the group a token.
_TOKEN = re.compile(r"""\n[ \t]*# \d.*|("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|[\w$.]+|\S)""")


def tokens_of(text: str) -> str:
    """Equal for texts that differ only in spaces and line markers."""
    return " ".join(filter(None, _TOKEN.findall(text)))


class PrivateNames:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        #: The first item that defines each type or constant.
        self._defining: dict[Private, Item] = {}
        self._privates: list[Private] = []
        for file in reach.items:
            items = reach.reached(file)
            names = dict.fromkeys(name for item in items for name in names_of(item))
            self._privates += [(file, name) for name in names if name not in file.externals]
            for item in reversed(items):
                self._defining.update(((file, name), item) for name in item.types)
        #: Private names that stand for the same have the same number, which is their *class*.
        self._classes = self._classes_of_equals()
        self._suffixes = self._chosen_suffixes()

    def suffix(self, file: ObjectFile, name: str) -> str:
        """What is added to the name in the one text. It is empty unless another file has a right to the name."""
        return "" if name in file.externals else self._suffixes[self._classes[file, name]]

    def meaning(self, file: ObjectFile, item: Item) -> Hashable:
        """Equal for items with the same words, each of which stands for the same."""
        return _appearance(file, item), self._classes_in(file, item, self._classes)

    def _classes_of_equals(self) -> dict[Private, int]:
        """By partition refinement, as structs refer to each other in cycles.

        At first, names whose definitions look alike are equal. A class is then split whenever the names within those
        definitions are in different classes.
        """
        completed = self._completions()
        classes = _numbered({private: self._first_key(private) for private in self._privates}, completed)
        while True:
            keys: dict[Private, Hashable] = dict(classes)
            for (file, name), item in self._defining.items():
                keys[file, name] = (classes[file, name], self._classes_in(file, item, classes))
            refined = _numbered(keys, completed)
            if len(set(refined.values())) == len(set(classes.values())):
                return refined
            classes = refined

    def _first_key(self, private: Private) -> Hashable:
        """A static function or variable is equal to nothing else."""
        file, name = private
        if name in file.statics:
            return private
        definition = self._defining.get(private)
        return name, (_appearance(file, definition) if definition else None)

    def _completions(self) -> dict[Private, Private]:
        """A tag that a file leaves incomplete stands for the struct of another file, preferably a file it uses."""
        defining: dict[str, list[ObjectFile]] = defaultdict(list)
        for file, name in self._defining:
            defining[name].append(file)
        completed = {}
        for file, name in self._privates:
            if _is_a_tag(name) and (file, name) not in self._defining and name in defining:
                used = [other for other in defining[name] if not file.externals.isdisjoint(other.definitions)]
                completing = used[0] if used else defining[name][0]
                completed[file, name] = (completing, name)
        return completed

    @staticmethod
    def _classes_in(file: ObjectFile, item: Item, classes: Mapping[Private, int]) -> tuple[int | None, ...]:
        return tuple([classes.get((file, name)) for name in names_of(item)])

    def _chosen_suffixes(self) -> dict[int, str]:
        """By class. The first file keeps every name to which no other has a right."""
        reach = self._reach
        taken = set(reach.externals)
        # Before its own definition, the tag of a struct within a function would stand for that of another file.
        for file in reach.items:
            taken.update(_in_its_name_space(tag) for item in reach.reached(file) for tag in item.local_tags)
        numbers = {file: number for number, file in enumerate(reach.items, 1)}
        suffixes: dict[int, str] = {}
        for file, name in self._privates:
            its_class = self._classes[file, name]
            if its_class not in suffixes:
                suffixes[its_class] = f"{UNIT}{numbers[file]}" if _in_its_name_space(name) in taken else ""
                taken.add(_in_its_name_space(name))
        return suffixes


def tags_among(names: Iterable[str]) -> list[str]:
    return list(filter(_is_a_tag, dict.fromkeys(names)))


def _is_a_tag(name: str) -> bool:
    return " " in name


def _in_its_name_space(name: str) -> str:
    """The tags of structs, unions and enumerations share one name space."""
    return f"tag {name.split()[1]}" if _is_a_tag(name) else name


def _appearance(file: ObjectFile, item: Item) -> Hashable:
    return tokens_of(file.text[item.start : item.end]), tuple(item.layout)


def _numbered(keys: Mapping[Private, Hashable], completed: Mapping[Private, Private]) -> dict[Private, int]:
    """Equal keys get the same number. An incomplete tag has the key of the tag that completes it."""
    numbers: dict[Hashable, int] = {}
    classes = {}
    for private in keys:
        key = keys[completed.get(private, private)]
        classes[private] = numbers.setdefault(key, len(numbers))
    return classes
