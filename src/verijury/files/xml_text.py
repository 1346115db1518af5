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
    #: The character data between its children.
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
    document = Element(tag="", attributes={}, line=0, children=[], pieces=[])
    # The document, the root, and so on down to the element that is being read.
    unclosed = [document]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(unclosed) > NESTING_LIMIT:
            raise InputError(f"nested deeper than the limit of {NESTING_LIMIT}", file, parser.CurrentLineNumber)
        local_name = tag.rpartition(":")[2]
        element = Element(local_name, attributes, parser.CurrentLineNumber, [], [])
        unclosed[-1].children.append(element)
        unclosed.append(element)

    def end(tag: str) -> None:
        element = unclosed.pop()
        is_child_of_root = len(unclosed) == 2
        if is_child_of_root and take(element):
            unclosed[-1].children.pop()

    def refuse_entity(*declaration: object) -> None:
        raise InputError("declarations of entities are not supported", file, parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda text: unclosed[-1].pieces.append(text)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        cause = f"not valid XML: {expat.ErrorString(error.code)}"
        raise InputError(cause, file, error.lineno, error.offset + 1) from None
    except (ValueError, LookupError) as error:
        # Of the encodings with several bytes a character, Expat reads only UTF-8 and UTF-16.
        raise InputError(f"its declared encoding cannot be read ({error}); save the file as UTF-8", file, 1) from None
    (root,) = document.children
    return root
