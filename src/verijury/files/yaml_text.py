"""YAML as nothing but strings, lists and mappings, which remember where they stood."""

from collections.abc import Callable
from typing import Any

import yaml

from verijury.core.errors import InputError

NESTING_LIMIT = 50
_TOO_DEEP = f"nested deeper than the limit of {NESTING_LIMIT}"
#: All aliases together may stand for at most this many values, so that a small file cannot describe a huge one.
_ALIAS_LIMIT = 1_000_000
#: The base loader leaves every scalar a string. Its version in C is there only if PyYAML was built with libyaml.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_EVENTS_BETWEEN_CHECKS = 10_000

#: A file, a line and a column.
Place = tuple[str, int, int]
#: Gives the value of a scalar with a tag, from the tag, the text, the line and the column.
TagReader = Callable[[str, str, int, int], Any]


class Section(dict[str, Any]):
    """A mapping, with the place of each of its keys."""

    def __init__(self, file: str, line: int = 1, column: int = 1) -> None:
        super().__init__()
        self.place: Place = (file, line, column)
        self.places: dict[str, Place] = {}

    def file_of(self, key: str) -> str:
        """The file in which the key stood. A section may be merged from several."""
        file, _, _ = self.places[key]
        return file

    def error(self, cause: str, key: str | None = None) -> InputError:
        """An error at the key, or at the start of the section if it has no such key."""
        return InputError(cause, *self.places.get(key or "", self.place))


def parse_yaml(text: str, file: str, tagged: TagReader | None = None, check: Callable[[], None] = lambda: None) -> Any:
    """The one document of `text`. `check` is called now and then, and may raise to stop the work."""
    composer = _Composer(file, tagged)
    try:
        for count, event in enumerate(yaml.parse(text, _LOADER), 1):
            if count % _EVENTS_BETWEEN_CHECKS == 0:
                check()
            composer.take(event)
    except yaml.YAMLError as error:
        raise _syntax_error(error, file) from None
    if any(composer.documents[1:]):
        raise InputError("expected one YAML document, but found several", file)
    return composer.documents[0] if composer.documents else None


def _syntax_error(error: yaml.YAMLError, file: str) -> InputError:
    cause = getattr(error, "problem", None) or str(error).splitlines()[0]
    if "nesting depth" in cause:
        cause = _TOO_DEEP
    if mark := getattr(error, "problem_mark", None):
        return InputError(f"not valid YAML: {cause}", file, mark.line + 1, mark.column + 1)
    return InputError(f"not valid YAML: {cause}", file)


class _Unclosed:
    """A list or a mapping whose end has not been read."""

    def __init__(self, collection: list[Any] | Section, anchor: str | None, values_before: int) -> None:
        self.collection = collection
        self.anchor = anchor
        self.values_before = values_before
        #: In a mapping, the key that awaits its value.
        self.key: str | None = None


class _Composer:
    """Builds values from the parser's events. PyYAML's own composer recurses without limit and keeps no places."""

    def __init__(self, file: str, tagged: TagReader | None) -> None:
        self.documents: list[Any] = []
        self._file = file
        self._tagged = tagged
        self._unclosed = [_Unclosed(self.documents, anchor=None, values_before=0)]
        #: For each anchor, its value and the number of values in it.
        self._anchors: dict[str, tuple[Any, int]] = {}
        #: How many values have been read, with every alias expanded, and how many of them came from aliases.
        self._values = 0
        self._aliased_values = 0

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(event)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._start(event)
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = self._unclosed.pop()
            self._add(closed.collection, closed.anchor, closed.values_before, event)
        elif isinstance(event, yaml.AliasEvent):
            self._alias(event)

    def _scalar(self, event: Any) -> None:
        value = event.value
        if self._tagged and event.tag and event.tag.startswith("!"):
            _, line, column = self._place(event)
            value = self._tagged(event.tag, value, line, column)
        self._add(value, event.anchor, self._values, event)

    def _start(self, event: Any) -> None:
        if len(self._unclosed) > NESTING_LIMIT:
            raise InputError(_TOO_DEEP, *self._place(event))
        is_mapping = isinstance(event, yaml.MappingStartEvent)
        self._unclosed.append(_Unclosed(Section(*self._place(event)) if is_mapping else [], event.anchor, self._values))

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise InputError(f"not valid YAML: the alias {event.anchor} is not defined", *self._place(event))
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased_values += size
        if self._aliased_values > _ALIAS_LIMIT:
            raise InputError(f"aliases stand for more than {_ALIAS_LIMIT:,} values", *self._place(event))
        self._add(value, None, self._values, event)

    def _add(self, value: Any, anchor: str | None, values_before: int, event: Any) -> None:
        """Put a value that is whole into the collection around it."""
        self._values += 1
        if anchor:
            self._anchors[anchor] = value, self._values - values_before
        parent = self._unclosed[-1]
        if isinstance(parent.collection, list):
            parent.collection.append(value)
        elif parent.key is not None:
            parent.collection[parent.key] = value
            parent.key = None
        elif isinstance(value, str):
            parent.collection.places[value] = self._place(event)
            parent.key = value
        else:
            raise InputError("not valid YAML: a key must be text", *self._place(event))

    def _place(self, event: Any) -> Place:
        mark = event.start_mark
        return self._file, mark.line + 1, mark.column + 1
