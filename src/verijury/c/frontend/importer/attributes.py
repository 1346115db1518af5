"""The attributes of declarations. One that is not known to be harmless, and is not lowered, allows no proof."""

import re

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import Cursor, Diagnostic, Kind
from verijury.c.frontend.tree import NOWHERE, Gap, Unit

#: Clang's types and offsets reflect these.
OF_LAYOUT = {"aligned", "alignas", "Alignas", "packed", "mode", "vector_size", "transparent_union", "may_alias"}
#: These change at most warnings, speed or linkage.
_INERT = {
    "access", "alloc_align", "alloc_size", "always_inline", "artificial", "assume_aligned", "cdecl", "cold", "const",
    "counted_by", "deprecated", "designated_init", "error", "externally_visible", "fallthrough", "fd_arg",
    "fd_arg_read", "fd_arg_write", "flatten", "format", "format_arg", "hot", "ldv_model", "ldv_model_inline", "leaf",
    "malloc", "maybe_unused", "no_icf", "no_instrument_function", "no_sanitize", "no_sanitize_address",
    "no_stack_protector", "noclone", "nocommon", "nodiscard", "noinline", "noipa", "nonnull", "nonnull_if_nonzero",
    "nonstring", "noreturn", "Noreturn", "nothrow", "null_terminated_string_arg", "pure", "regparm", "reproducible",
    "returns_nonnull", "returns_twice", "sentinel", "stdcall", "unavailable", "unsequenced", "unused", "used",
    "visibility", "warn_unused_result", "warning",
}  # fmt: skip
#: Whoever reads a declaration deals with these.
_LOWERED = {"asm", "cleanup", "constructor", "destructor", "gnu_inline", "section", "weak"}
_NAME = re.compile(rb"(?:\w+\s*::\s*)?_*(\w+?)_*\b")
_ALIGNMENT = re.compile(rb"_*(?:aligned|[aA]lignas)_*\s*\(\s*([1-9]\d*)\s*\)")
_IGNORED = r"'(?:\w+::)?_*(\w+?)_*'"


class Attributes:
    def __init__(self, unit: Unit, text: bytes, is_the_users: bool) -> None:
        self._unit = unit
        self._text = text
        self._is_the_users = is_the_users
        #: `#pragma pack` is the only directive that clang is given.
        self.has_pragmas = re.search(rb"(?m)^[ \t]*#", text) is not None

    def of(self, declaration: Cursor) -> dict[str, Cursor]:
        """By their names without underscores. Clang does not name most of them, so each is read at its place."""
        if not libclang.has_attributes(declaration):
            return {}
        found = {}
        # Clang gives a function of the C library attributes of its own, at the place where that is first named.
        first = libclang.first_declaration(declaration)
        for cursor in libclang.children(declaration):
            if cursor.kind in Kind.ATTRIBUTES and not libclang.is_same_place(cursor, first):
                name = self._name_of(cursor)
                found[name] = cursor
                if name not in _INERT and name not in OF_LAYOUT and name not in _LOWERED:
                    self.refuse(f"the attribute {name}", cursor)
        return found

    def _name_of(self, attribute: Cursor) -> str:
        if attribute.kind == Kind.ASM_LABEL:
            return "asm"
        word = _NAME.match(self._text, libclang.offset(attribute))
        return word[1].decode() if word else "without a name"

    def argument(self, attribute: Cursor) -> str:
        """The text between its parentheses."""
        start, end = libclang.span(attribute)
        return self._text[start:end].decode("latin-1").partition("(")[2].rpartition(")")[0].strip()

    def alignment(self, declaration: Cursor) -> int:
        """The alignment that an attribute asks for by a plain number, or else 1."""
        asked = (_ALIGNMENT.match(self._text, libclang.offset(cursor)) for cursor in self.of(declaration).values())
        return max((int(found[1]) for found in asked if found), default=1)

    def note_ignored(self, warning: Diagnostic) -> None:
        """GCC may follow an attribute or a pragma that clang passes over."""
        word = _NAME.match(self._text, warning.at)
        names = {*re.findall(_IGNORED, warning.message), word[1].decode() if word else ""}
        if names.isdisjoint(_INERT):
            self._unit.gaps.append(Gap(warning.at, f"what clang ignores: {warning.message}"))

    def refuse(self, what: str, cursor: Cursor) -> None:
        self._unit.gaps.append(Gap(libclang.offset(cursor) if self._is_the_users else NOWHERE, what))
