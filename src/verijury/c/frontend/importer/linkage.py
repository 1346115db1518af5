"""What one file defines for other files, what that needs, and what each of its words refers to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

from verijury.c.analysis.extensions import find_extensions
from verijury.c.analysis.lexer import KEYWORDS, NAME, TAGS, WORD, mask, names_in, token_before
from verijury.c.analysis.library import is_builtin
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.attributes import Attributes
from verijury.c.frontend.importer.cursors import descendants, unwrapped
from verijury.c.frontend.importer.libclang import (
    LINKAGE_EXTERNAL,
    LINKAGE_INTERNAL,
    STORAGE_EXTERN,
    STORAGE_STATIC,
    ClangType,
    Cursor,
    Kind,
    TranslationUnit,
    TypeKind,
)
from verijury.c.frontend.importer.source import parse
from verijury.c.frontend.importer.symbols import has_initialiser
from verijury.c.frontend.importer.top_level import TAG_KEYWORDS, Stretch, TopLevel, is_at_file_scope, name_of
from verijury.c.frontend.linkage import Definition, Item, Linkage, Mention, Passing, Span, Strength
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.tree import Unit
from verijury.c.frontend.types import MACHINES, Machine

#: The attributes by which an item takes effect although nothing names it.
_ROOTING = ("constructor", "destructor", "section", "ifunc", "alias", "weakref")
_TABLES_OF_CONSTRUCTORS = ("init_array", ".ctors", "fini_array", ".dtors")
#: After these words, a string may hold the name of a symbol.
_QUOTING = {"asm", "alias", "ifunc", "weakref"}
_INLINE = {"inline", "__inline", "__inline__"}
_OWN_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")
_SYMBOLS = (Kind.FUNCTION, Kind.VARIABLE)
_TYPES = (*TAG_KEYWORDS, Kind.TYPEDEF, Kind.ENUMERATOR)
_REFERENCES = (Kind.NAME, Kind.TYPE_REFERENCE)
_DECLARATIONS = (*_SYMBOLS, *_TYPES, Kind.PARAMETER)
#: Members and labels have name spaces of their own.
_OTHER_NAMES = (Kind.FIELD, Kind.MEMBER, Kind.MEMBER_REFERENCE, Kind.LABEL, Kind.LABEL_REFERENCE)
_CODE = re.compile(r"\S")
_STRING = re.compile('"[^"]*"')


def linkage_of(text: str, data_model: str) -> Linkage:
    """Clang may reject parts of the text. Raises `Unsupported` if it crashes."""
    machine = MACHINES[data_model]
    with closing(parse(text.encode("latin-1"), machine)) as parsed:
        return _File(text, parsed, machine).linkage()


class _File:
    def __init__(self, text: str, parsed: TranslationUnit, machine: Machine) -> None:
        self.text, self.code = text, mask(text)
        self.top = TopLevel(parsed, self.code)
        self.attributes = Attributes(Unit(machine), text.encode("latin-1"), is_the_users=True)
        self.errors: dict[Stretch, list[Finding]] = defaultdict(list)
        for diagnostic in parsed.diagnostics():
            if diagnostic.is_error:
                finding = Finding(diagnostic.at, f"code that clang rejects: {diagnostic.message}")
                self.errors[self.top.at(diagnostic.at)].append(finding)
        self.externals: set[str] = set()
        self.statics: set[str] = set()
        self.has_implicit_declarations = False
        #: The items for each name that clang may have lost in an error.
        self.lost: dict[str, list[Stretch]] = defaultdict(list)
        if faults := [(stretch, fault) for stretch in self.errors if (fault := self.fault_of(stretch))]:
            from verijury.c.analysis.program import Program

            program = Program(text)
            for stretch, fault in faults:
                for declarator in program.item_at(fault.at).declarators:
                    self.lost[declarator.name].append(stretch)
                    stretch.declared.append(declarator.name)

    def linkage(self) -> Linkage:
        items: dict[Stretch, Item] = {}
        pending = [stretch for stretch in self.top.stretches if self._is_for_other_files(stretch)]
        pending += self._possible_roots()
        needed = {*pending, *self.errors}
        spans = [
            Span(
                self.start_of(stretch),
                stretch.end,
                stretch.declared,
                stretch not in needed and _is_self_evident(stretch),
            )
            for stretch in self.top.stretches
        ]
        followed: set[str] = set()
        while pending:
            if (stretch := pending.pop()) in items:
                continue
            item = items[stretch] = _Reader(self, stretch).item()
            for name in {*(mention.name for mention in item.mentions), *item.pinned} - followed:
                followed.add(name)
                pending += [other for other, _ in self.top.declarations.get(name, ())]
                pending += self.lost.get(name, ())
        in_order = sorted(items.values(), key=lambda item: item.start)
        is_doubtful = bool(self.errors) or self.has_implicit_declarations
        return Linkage(in_order, spans, sorted(self.externals), sorted(self.statics), is_doubtful)

    def _is_for_other_files(self, stretch: Stretch) -> bool:
        if stretch in self.errors and self.fault_of(stretch):
            return True
        for cursor in stretch.cursors:
            if cursor.kind == Kind.UNEXPOSED_DECLARATION and libclang.children(cursor):
                return True
            may_define = cursor is stretch.function or cursor.kind == Kind.VARIABLE
            if may_define and self.strength(cursor) not in (None, Strength.INLINE, Strength.ALWAYS_INLINE):
                return True
        return False

    def _possible_roots(self) -> Iterator[Stretch]:
        """To read an item takes long, and most come from headers. Only one with such a word can be a root."""
        for word in _ROOTING:
            yield from (self.top.at(found.start()) for found in re.finditer(word, self.code))

    def start_of(self, stretch: Stretch) -> int:
        first = _CODE.search(self.code, stretch.start, stretch.end)
        return first.start() if first else stretch.start

    def fault_of(self, stretch: Stretch) -> Finding | None:
        """An error in a function's body or in a static assertion loses no name."""
        if [cursor.kind for cursor in stretch.cursors] == [Kind.STATIC_ASSERT]:
            return None
        body = _body_of(stretch.function) if stretch.function else stretch.end
        return next((error for error in self.errors.get(stretch, ()) if error.at <= body), None)

    def strength(self, symbol: Cursor) -> Strength | None:
        """None unless this declaration is a definition with external linkage."""
        if libclang.linkage(symbol) != LINKAGE_EXTERNAL:
            return None
        is_tentative = symbol.kind == Kind.VARIABLE and not has_initialiser(symbol)
        if libclang.storage_class(symbol) == STORAGE_EXTERN if is_tentative else not libclang.is_definition(symbol):
            return None
        declarations = self.top.declarations[libclang.spelling(symbol)]
        attributes = {name for _, cursor in declarations for name in self.attributes.of(cursor)}
        if symbol.kind == Kind.FUNCTION and self._is_only_inline(symbol, declarations, "gnu_inline" in attributes):
            return Strength.ALWAYS_INLINE if "always_inline" in attributes else Strength.INLINE
        if "weak" in attributes:
            return Strength.WEAK
        return Strength.TENTATIVE if is_tentative else Strength.STRONG

    def _is_only_inline(self, definition: Cursor, declarations: list[tuple[Stretch, Cursor]], is_gnu: bool) -> bool:
        """Clang's interface says that a declaration is `inline` if an earlier one is, so the words are read."""
        inline = [
            cursor
            for stretch, cursor in declarations
            if names_in(self.code, stretch.start, libclang.offset(cursor)) & _INLINE
        ]
        extern = [libclang.storage_class(cursor) == STORAGE_EXTERN for cursor in inline]
        if is_gnu:
            return all(extern) and any(cursor.declaration == definition.declaration for cursor in inline)
        return len(inline) == len(declarations) and not any(extern)


class _Reader:
    """Of one item. Clang says what most words refer to. It shows no argument of an attribute, and no rejected code."""

    def __init__(self, file: _File, stretch: Stretch) -> None:
        self._file, self._stretch = file, stretch
        #: What the word at each offset stands for: a name, or the empty string for anything else.
        self._meanings: dict[int, str] = {}
        self._local_names: set[str] = set()
        self._item = Item(
            file.start_of(stretch),
            stretch.end,
            declared=stretch.declared,
            types=[],
            definitions=[],
            mentions=[],
            pinned=[],
            own_names=[],
            local_tags=[],
            layout=[],
            prototypes=[],
            calls_without_prototypes=[],
            is_root=False,
            is_run_by_the_loader=False,
            fault=file.fault_of(stretch),
        )

    def item(self) -> Item:
        is_assembly = False
        for top in self._stretch.cursors:
            self._note(top, [])
            for cursor, children in descendants(top):
                self._note(cursor, children)
                is_assembly |= top.kind == Kind.UNEXPOSED_DECLARATION
            is_body_or_value = top is self._stretch.function or top.kind == Kind.VARIABLE
            if is_body_or_value and (strength := self._file.strength(top)):
                self._item.definitions.append(self._definition(top, strength))
        unresolved = self._read_words()
        is_quoting = not _QUOTING.isdisjoint(unresolved)
        if is_quoting:
            self._pin_quoted_names()
        # Other files know a definition with an assembler name by that name.
        is_renamed = is_quoting and self._has_an_assembler_name()
        text = self._file.text[self._item.start : self._item.end]
        is_in_a_table = "section" in unresolved and any(section in text for section in _TABLES_OF_CONSTRUCTORS)
        return self._item._replace(
            is_root=is_assembly or is_renamed or not unresolved.isdisjoint(_ROOTING),
            is_run_by_the_loader=is_in_a_table or not unresolved.isdisjoint(("constructor", "destructor")),
        )

    def _note(self, cursor: Cursor, children: list[Cursor]) -> None:
        kind = cursor.kind
        if kind in _REFERENCES:
            self._resolve(libclang.offset(cursor), libclang.referenced(cursor))
        elif kind in _DECLARATIONS:
            self._declare(cursor, self._resolve(libclang.offset(cursor), cursor))
        elif kind in _OTHER_NAMES:
            self._meanings.setdefault(libclang.offset(cursor), "")
        elif kind == Kind.CALL:
            self._note_call(cursor, children)

    def _resolve(self, offset: int, declaration: Cursor) -> str:
        """The name that the word stands for, if it stands for one."""
        name = name_of(declaration)
        if declaration.kind in _SYMBOLS:
            is_a_name = self._note_linkage(name, declaration)
        else:
            is_a_name = declaration.kind in _TYPES and is_at_file_scope(declaration)
        if not is_a_name:
            self._local_names.add(name)
        self._meanings[offset] = name if is_a_name else ""
        return self._meanings[offset]

    def _note_linkage(self, name: str, symbol: Cursor) -> bool:
        linkage = libclang.linkage(symbol)
        if linkage == LINKAGE_EXTERNAL:
            self._file.externals.add(name)
        elif linkage == LINKAGE_INTERNAL:
            self._file.statics.add(name)
        return linkage in (LINKAGE_EXTERNAL, LINKAGE_INTERNAL)

    def _declare(self, cursor: Cursor, name: str) -> None:
        item, type = self._item, libclang.canonical(libclang.type_of(cursor))
        if cursor.kind in _TYPES and libclang.is_definition(cursor):
            if name:
                item.types.append(name)
            elif cursor.kind in TAG_KEYWORDS and (tag := name_of(cursor)):
                item.local_tags.append(tag)
            if cursor.kind in (Kind.STRUCT, Kind.UNION):
                item.layout.extend([libclang.size_of(type), libclang.alignment_of(type)])
                item.layout.extend(map(libclang.field_offset, libclang.fields(type)))
        elif cursor.kind == Kind.FUNCTION and name in self._file.externals and type.kind == TypeKind.PROTOTYPED:
            parameters = [libclang.parameter_type(type, number) for number in range(libclang.parameter_count(type))]
            result, is_variadic = _result(libclang.result_type(type)), bool(libclang.is_variadic(type))
            item.prototypes.append(
                Passing(name, libclang.offset(cursor), result, list(map(_argument, parameters)), is_variadic)
            )

    def _note_call(self, call: Cursor, children: list[Cursor]) -> None:
        callee, *arguments = children
        if (callee := unwrapped(callee)).kind != Kind.NAME:
            return
        function, at = libclang.referenced(callee), libclang.offset(callee)
        if function.kind != Kind.FUNCTION or libclang.linkage(function) != LINKAGE_EXTERNAL:
            return
        if is_builtin(name := libclang.spelling(function)):
            return
        declarations = self._file.top.declarations.get(name)
        if not declarations or declarations[0][0].start > at:
            self._file.has_implicit_declarations = True
        if libclang.canonical(libclang.type_of(callee)).kind == TypeKind.UNPROTOTYPED:
            passed = [_argument(libclang.type_of(argument)) for argument in arguments]
            self._item.calls_without_prototypes.append(Passing(name, at, _result(libclang.type_of(call)), passed))

    def _definition(self, symbol: Cursor, strength: Strength) -> Definition:
        name, at, code = libclang.spelling(symbol), libclang.offset(symbol), self._file.code
        if symbol.kind == Kind.FUNCTION:
            body = _body_of(symbol)
            is_old_style = token_before(code, body)[0] == ";"
            removal = (code.index("(", at), self._item.end, "();") if is_old_style else (body, self._item.end, ";")
            return Definition(name, at, strength, None, removal)
        size = libclang.size_of(libclang.type_of(symbol))
        if not has_initialiser(symbol):
            return Definition(name, at, strength, size, None)
        start, end = libclang.span(libclang.initialiser_of(symbol))
        return Definition(name, at, strength, size, (code.rindex("=", at, start), end, ""))

    def _read_words(self) -> set[str]:
        """Notes each mention. Returns the keywords and other words that stand for no name, without underscores."""
        code, item, function = self._file.code, self._item, self._stretch.function
        extensions = find_extensions(code[item.start : item.end])
        attributes = {item.start + attribute.start for extension in extensions for attribute in extension.attributes}
        unresolved = set()
        for word in WORD.finditer(code, item.start, item.end):
            if not word[1]:
                continue
            name = self._meanings.get(word.start())
            if word[1] in _OWN_NAMES and function:
                item.own_names.append(Mention(*word.span(), libclang.spelling(function)))
            elif name is None:
                unresolved.add(word[1].strip("_"))
                if word[1] not in KEYWORDS and word.start() not in attributes:
                    name = self._looked_up(word[1], word.start())
            if name:
                item.mentions.append(Mention(*word.span(), name))
        return unresolved

    def _looked_up(self, word: str, offset: int) -> str:
        """The name that a word stands for which clang does not show. It is pinned unless that is certain."""
        file = self._file
        before, at = token_before(file.code, offset)
        if before == "." or file.code[at - 1 : at + 1] == "->":
            return ""
        name = f"{before} {word}" if before in TAGS else word
        if declarations := file.top.declarations.get(name):
            if declarations[0][1].kind in _SYMBOLS:
                self._note_linkage(name, declarations[0][1])
        elif self._stretch in file.errors and name == word:
            # It may be declared implicitly, or by what clang has lost. It is not what another file keeps private.
            file.externals.add(name)
        else:
            return ""
        # In an attribute of C23, the word may be the attribute's own name.
        if name in self._local_names or file.code.find("[[", self._item.start, offset) >= 0:
            self._item.pinned.append(name)
        return name

    def _pin_quoted_names(self) -> None:
        file = self._file
        for string in _STRING.finditer(file.code, self._item.start, self._item.end):
            for name in re.findall(NAME, file.text[string.start() : string.end()]):
                self._item.pinned.append(name)
                if name not in file.top.declarations:
                    file.externals.add(name)

    def _has_an_assembler_name(self) -> bool:
        symbols = [cursor for cursor in self._stretch.cursors if cursor.kind in _SYMBOLS]
        named = [libclang.spelling(cursor) for cursor in symbols if "asm" in self._file.attributes.of(cursor)]
        return any(self._file.strength(cursor) for name in named for _, cursor in self._file.top.declarations[name])


def _is_self_evident(stretch: Stretch) -> bool:
    """A function that is static only by an earlier declaration may be external in another file."""
    function = stretch.function
    if function is None or libclang.linkage(function) != LINKAGE_INTERNAL:
        return True
    return bool(libclang.storage_class(function) == STORAGE_STATIC)


def _body_of(function: Cursor) -> int:
    """The offset of its opening brace."""
    return libclang.span(libclang.children(function)[-1])[0]


def _result(written: ClangType) -> str:
    return libclang.type_spelling(libclang.canonical(written))


def _argument(written: ClangType) -> str:
    """Equal for types to which a prototype would convert an argument without changing what the function finds."""
    type = libclang.canonical(written)
    is_integer = type.kind in TypeKind.SIGNED or type.kind in TypeKind.UNSIGNED or type.kind == TypeKind.ENUM
    if is_integer or type.kind == TypeKind.POINTER:
        return f"{max(libclang.size_of(type), 4)} bytes"
    return libclang.type_spelling(type)
