"""One preprocessed file of a program, as the front end has read it for the linker."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from verijury.c.analysis.program import Program
from verijury.c.frontend.linkage import Definition, Item, Linkage, from_json
from verijury.c.project.known_headers import KnownHeaders
from verijury.c.queries import Refused, query, without_directives
from verijury.core.actor import Context
from verijury.core.evidence import Location
from verijury.core.verdict import Reason, Undecided


class ObjectFile:
    """What a linker sees of a file. An item goes by its number in `items`."""

    def __init__(self, path: Path, text: str, linkage: Linkage) -> None:
        self.path = path
        self.text = text
        self.items = linkage.items
        self.externals = frozenset(linkage.externals)
        self.statics = frozenset(linkage.statics)
        self.is_doubtful = linkage.is_doubtful
        #: The items that declare each name.
        self.declaring: dict[str, list[int]] = defaultdict(list)
        #: The definitions with external linkage, each with its item.
        #: A name whose definition clang may have lost has an empty list.
        self.definitions: dict[str, list[tuple[int, Definition]]] = defaultdict(list)
        for number, item in enumerate(self.items):
            for name in item.declared:
                self.declaring[name].append(number)
            for definition in item.definitions:
                self.definitions[definition.name].append((number, definition))
            if item.fault:
                for name in item.declared:
                    self.definitions.setdefault(name, [])

    @property
    def roots(self) -> list[int]:
        return [number for number, item in enumerate(self.items) if item.is_root]

    @property
    def constructors(self) -> list[int]:
        """The items that are constructors or destructors."""
        return [number for number, item in enumerate(self.items) if item.is_run_by_the_loader]

    def location(self, offset: int) -> Location:
        return Program(self.text).location(offset)

    def place(self, offset: int) -> str:
        location = self.location(offset)
        return f"{location.file}:{location.line}"


class ObjectReader:
    def __init__(self, data_model: str, context: Context) -> None:
        self._data_model = data_model
        self._context = context
        self._headers = KnownHeaders()

    def read(self, path: Path, text: str) -> ObjectFile:
        """The text of the result may lack declarations that the file does not use."""
        shortened = self._headers.shortened(text)
        linkage = self._linkage(path, shortened.text)
        if linkage.is_doubtful or not shortened.is_cut_only_between(linkage.spans):
            return ObjectFile(path, text, self._linkage(path, text))
        self._headers.learn(shortened, linkage.spans)
        return ObjectFile(path, shortened.text, linkage)

    def _linkage(self, path: Path, text: str) -> Linkage:
        arguments = (without_directives(text), self._data_model)
        try:
            return from_json(query("frontend.importer.linkage.linkage_of", arguments, self._context))
        except Refused as refusal:
            raise Undecided(Reason.UNSUPPORTED, f"{path} cannot be linked, as it has {refusal.finding.what}") from None


def names_of(item: Item) -> Iterator[str]:
    """The names that the item declares or may refer to."""
    yield from (mention.name for mention in item.mentions)
    yield from item.pinned
