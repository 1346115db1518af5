"""The declarations that go before a program's own: only those that its types and terms need."""

import re

from verijury.contracts.pvl.arrays import ARRAY_NAMES, ArrayEncoding
from verijury.contracts.pvl.types import Kind, Type

_SIMPLE_TYPES = {
    Kind.INT: "Int",
    Kind.BOOLEAN: "Bool",
    Kind.FRAC: "Perm",
    Kind.ZFRAC: "Perm",
    Kind.RATIONAL: "Perm",
    Kind.ARRAY: "Array",
}
GENERIC_TYPES = {Kind.SEQ: "Seq", Kind.SET: "Set", Kind.BAG: "Multiset", Kind.OPTION: "Option"}
_OPTION = """domain Option[_T] {
  function no_value(): Option[_T]
  function some(x: _T): Option[_T]
  function value_of(o: Option[_T]): _T
  axiom { forall x: _T :: { some(x) } some(x) != (no_value(): Option[_T]) && value_of(some(x)) == x }
  axiom { forall o: Option[_T] :: { value_of(o) } o != (no_value(): Option[_T]) ==> some(value_of(o)) == o }
}
"""
_DECLARED_NAMES = (*ARRAY_NAMES, "Option", "no_value", "some", "value_of")
#: Viper lets no declaration have the name of a variable, so the program's declarations must avoid these.
PRELUDE_VARIABLES = ("a", "i", "j", "r", "o", "x")
#: It says how integers are ordered, without which Viper takes none for a measure.
_IMPORT_FOR_MEASURES = "import <decreases/int.vpr>\n"
_IMPORTED_NAMES = tuple(
    """
    T arg1 arg2 int1 int2 bounded decreasing WellFoundedOrder IntWellFoundedOrder integer_ax_dec integer_ax_bound
    """.split()  # noqa: SIM905
)


class Prelude:
    """It is asked for the names of what it declares, and notes what it was asked for.

    On a line of its text, a comment says what it means if the clause on that line fails.
    """

    def __init__(self, arrays: ArrayEncoding, *, has_measures: bool) -> None:
        self._arrays = arrays
        self._has_measures = has_measures
        self._has_arrays = False
        self._has_matrices = False
        self._has_options = False
        # Each maps the Viper type of an item to the name of a declaration.
        self._cell_fields: dict[str, str] = {}
        self._getters: dict[str, str] = {}
        self._updaters: dict[str, str] = {}

    @property
    def reserved_names(self) -> tuple[str, ...]:
        return _DECLARED_NAMES + _IMPORTED_NAMES if self._has_measures else _DECLARED_NAMES

    def note_array(self, type_: Type) -> None:
        self._has_arrays = True
        self._has_matrices |= type_.is_matrix

    def type(self, type_: Type) -> str:
        if type_.is_array:
            self.note_array(type_)
        self._has_options |= type_.kind is Kind.OPTION
        if type_.kind in GENERIC_TYPES:
            return f"{GENERIC_TYPES[type_.kind]}[{self.type(type_.inner)}]"
        return _SIMPLE_TYPES.get(type_.kind, "Ref")

    def cell_field(self, item: Type) -> str:
        """The field that holds the value of a cell."""
        return self._name_in(self._cell_fields, item, "item")

    def getter(self, item: Type) -> str:
        """The function that gives the value of an option, which must have one."""
        return self._name_in(self._getters, item, "get")

    def updater(self, item: Type) -> str:
        """The function for `s[i := x]`. Its precondition checks the index, which Carbon would not."""
        return self._name_in(self._updaters, item, "update")

    def _name_in(self, names: dict[str, str], item: Type, ending: str) -> str:
        """It starts with `_`, which no name of the program's does."""
        viper_type = self.type(item)
        stem = re.sub(r"\W+", "_", viper_type).strip("_")
        return names.setdefault(viper_type, f"_{stem}_{ending}")

    def text(self) -> str:
        parts = []
        if self._has_arrays:
            parts.append(self._arrays.prelude(has_matrices=self._has_matrices))
        parts += [f"field {name}: {item}\n" for item, name in self._cell_fields.items()]
        if self._has_options:
            parts.append(_OPTION)
        parts += [_getter(name, item) for item, name in self._getters.items()]
        parts += [_updater(name, item) for item, name in self._updaters.items()]
        if not self._has_measures:
            return "\n".join(parts)
        # What has `decreases` may only use functions that have it too. Those of a domain are indented, and need none.
        terminating = [re.sub(r"(?m)^(function .*)$", r"\1\n  decreases", part) for part in parts]
        return "\n".join([_IMPORT_FOR_MEASURES, *terminating])


def _getter(name: str, item: str) -> str:
    return (
        f"function {name}(o: Option[{item}]): {item}\n"
        f"  requires o != (no_value(): Option[{item}]) // the option may be None\n"
        "  ensures result == value_of(o)\n"
    )


def _updater(name: str, item: str) -> str:
    return (
        f"function {name}(a: Seq[{item}], i: Int, x: {item}): Seq[{item}]\n"
        "  requires 0 <= i && i < |a| // the index may be out of bounds\n"
        "  ensures result == a[i := x]\n"
    )
