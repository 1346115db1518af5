"""XML as a tree without namespaces. No entity is expanded, and nothing is fetched."""

from collections.abc import Callable
from typing import NamedTuple
from xml.parsers import expat

from verijury.core.errors import InputError

NESTING_LIMIT = 50


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    line: int
    children: "list[Element]"
    pieces: list[str]

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, tag: str) -> "list[Element]":
        return [child for child in self.children if child.tag == tag]


def parse_xml(data: bytes, file: str, take: Callable[[Element], bool] = lambda child: False) -> Element:
    """`take` sees each child of the root once it is whole. A child that it takes is not kept in the tree."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    open_ = [Element("", {}, 0, [], [])]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_) > NESTING_LIMIT:
            raise InputError(f"nested deeper than the limit of {NESTING_LIMIT}", file, parser.CurrentLineNumber)
        open_.append(Element(tag.rpartition(":")[2], attributes, parser.CurrentLineNumber, [], []))
        open_[-2].children.append(open_[-1])

    def end(tag: str) -> None:
        element = open_.pop()
        if len(open_) == 2 and take(element):
            open_[-1].children.pop()

    def entity(*declaration: object) -> None:
        raise InputError("declarations of entities are not supported", file, parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda text: open_[-1].pieces.append(text)
    parser.EntityDeclHandler = entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InputError(
            f"not valid XML: {expat.ErrorString(error.code)}", file, error.lineno, error.offset + 1
        ) from None
    except (ValueError, LookupError) as error:
        # Expat takes no declared encoding with several bytes a character but UTF-8 and UTF-16.
        raise InputError(f"its declared encoding cannot be read ({error}); save the file as UTF-8", file, 1) from None
    return open_[0].children[0]
