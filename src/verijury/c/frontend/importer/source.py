"""One text as clang has read it."""

import re
from collections import defaultdict

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.attributes import Attributes
from verijury.c.frontend.importer.enumerations import Enumerations
from verijury.c.frontend.importer.libclang import Cursor, Kind, TranslationUnit
from verijury.c.frontend.importer.types import Types
from verijury.c.frontend.tree import NOWHERE, Unit, Unsupported, Variable
from verijury.c.frontend.types import Machine

_FLAGS = (
    # The text has been respelled for this dialect.
    "-std=gnu17",
    # The text is preprocessed, so no name in it may be a macro again.
    "-undef",
    "-nostdinc",
    "-fno-trigraphs",
    # GCC has accepted it, so what clang merely frowns on is no error. But it must say what it ignores.
    "-Wno-everything",
    "-Wunknown-attributes",
    "-Wignored-attributes",
    "-Wignored-pragmas",
    "-fbracket-depth=10000",
    "-ferror-limit=0",
    "-fno-spell-checking",
    "-fheinous-gnu-extensions",
    # glibc's headers use these keywords and this form of an attribute if the compiler is GCC.
    "-D_Float32=float",
    "-D_Float64=double",
    "-D_Float32x=double",
    "-D_Float64x=long double",
    "-D_Float128=__float128",
    "-D__float80=long double",
    "-D__malloc__(...)=__malloc__",
)


class Source:
    """Raises `Unsupported` if clang finds an error. Places are kept only if the text `is_the_users`."""

    def __init__(self, text: bytes, unit: Unit, is_the_users: bool) -> None:
        self.text = text
        self._is_the_users = is_the_users
        self.parsed = parse(text, unit.machine)
        self.attributes = Attributes(unit, text, is_the_users)
        self.types = Types(unit, self.attributes)
        self.enumerations = Enumerations(self.types)
        #: Local variables and parameters, by the identity of their declaration.
        self.locals: dict[int, Variable] = {}
        for diagnostic in self.parsed.diagnostics():
            if diagnostic.is_error:
                self.close()
                raise Unsupported(f"code that clang rejects: {diagnostic.message}", diagnostic.at)
            self.attributes.note_ignored(diagnostic)
        #: All declarations of each function and variable at file scope, in order.
        self.declarations: dict[str, list[Cursor]] = defaultdict(list)
        self.root = self.parsed.root
        for cursor in libclang.children(self.root):
            if cursor.kind in (Kind.FUNCTION, Kind.VARIABLE):
                self.declarations[libclang.spelling(cursor)].append(cursor)
            elif cursor.kind == Kind.UNEXPOSED_DECLARATION and libclang.children(cursor):
                self.attributes.refuse("assembly code outside a function", cursor)
            else:
                self.attributes.of(cursor)

    def at(self, cursor: Cursor) -> int:
        return libclang.offset(cursor) if self._is_the_users else NOWHERE

    def text_of(self, cursor: Cursor) -> bytes:
        start, end = libclang.span(cursor)
        return self.text[start:end]

    def character_before(self, offset: int) -> bytes:
        """The last that is no space. Clang's interface does not say which parts of a `for` or a designator it has."""
        while self.text[offset - 1 : offset].isspace():
            offset -= 1
        return self.text[offset - 1 : offset]

    def character_from(self, offset: int) -> bytes:
        while self.text[offset : offset + 1].isspace():
            offset += 1
        return self.text[offset : offset + 1]

    def close(self) -> None:
        self.parsed.close()


def parse(text: bytes, machine: Machine) -> TranslationUnit:
    """Clang goes on behind an error, so the result may have some. Raises `Unsupported` if clang crashes."""
    flags = [*_FLAGS, f"--target={machine.triple}", "-msse2"]
    flags.append("-fsigned-char" if machine.is_char_signed else "-funsigned-char")
    try:
        parsed = TranslationUnit(text, flags)
        if late := _called_before_their_declaration(parsed):
            parsed.close()
            parsed = TranslationUnit(text, flags, "".join(f"void {name}();\n" for name in late).encode())
    except RuntimeError:
        raise Unsupported("code on which clang crashes") from None
    return parsed


def _called_before_their_declaration(parsed: TranslationUnit) -> list[str]:
    """GCC lets a function that a call has declared implicitly turn out to return `void`, and clang does not."""
    messages = (diagnostic.message for diagnostic in parsed.diagnostics())
    conflicts = (re.fullmatch(r"conflicting types for '(\w+)'", message) for message in messages)
    return sorted({conflict[1] for conflict in conflicts if conflict})
