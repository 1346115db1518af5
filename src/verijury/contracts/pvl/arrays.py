"""The two encodings of arrays, after sections 4.1 and 4.2 of Mulder's thesis. Both check bounds and `null`."""

from collections.abc import Callable, Sequence
from typing import Protocol

from verijury.contracts.pvl import tree
from verijury.contracts.pvl.node import Expression
from verijury.core.verdict import Reason, Undecided

#: A comment says what it means if the clause on its line fails.
_PRESENT = "  requires a != no_array() // the array may be null"
_WITHIN = "  requires 0 <= i && i < alen(a) // the index may be out of bounds"
_IS_MATRIX = "  requires is_matrix(a) // the matrix may not be known as \\matrix"
_LENGTH = f"function length(a: Array): Int\n{_PRESENT}\n  ensures result == alen(a)\n"
_COMMON = """domain Array {
  function no_array(): Array
  function alen(a: Array): Int
  axiom { forall a: Array :: { alen(a) } alen(a) >= 0 }
"""
_DOMAIN = f"""{_COMMON}
  function loc(a: Array, i: Int): Ref
  function first(r: Ref): Array
  function second(r: Ref): Int
  axiom {{ forall a: Array, i: Int :: {{ loc(a, i) }} first(loc(a, i)) == a && second(loc(a, i)) == i }}

  function nested(a: Array, i: Int): Array
  function row_number(a: Array, r: Array): Int
  function row_owner(r: Array): Array
}}

{_LENGTH}
function cell(a: Array, i: Int): Ref
{_PRESENT}
{_WITHIN}
  ensures result == loc(a, i)
"""
_ROW = f"function row(a: Array, i: Int): Array\n{_PRESENT}\n{_WITHIN}\n  ensures result == nested(a, i)\n"


def _distinctness_axiom(references: str) -> str:
    """The references that this function gives for an array differ pairwise."""
    sequence = f"{references}(a)"
    in_bounds = f"0 <= i && i < |{sequence}| && 0 <= j && j < |{sequence}|"
    return (
        f"  axiom {{ forall a: Array, i: Int, j: Int :: {{ {sequence}[i], {sequence}[j] }}\n"
        f"    {in_bounds} && {sequence}[i] == {sequence}[j] ==> i == j }}"
    )


_SEQUENCE = f"""{_COMMON}
  function refs(a: Array): Seq[Ref]
  axiom {{ forall a: Array :: {{ refs(a) }} |refs(a)| == alen(a) }}
{_distinctness_axiom("refs")}

  function is_matrix(a: Array): Bool
  function width(a: Array): Int
  function flat_refs(a: Array): Seq[Ref]
  axiom {{ forall a: Array :: {{ flat_refs(a) }}
    is_matrix(a) && width(a) >= 0 ==> |flat_refs(a)| == alen(a) * width(a) }}
{_distinctness_axiom("flat_refs")}
}}

{_LENGTH}
function cells(a: Array): Seq[Ref]
{_PRESENT}
  ensures result == refs(a)
"""
_FLAT = f"""function row_length(a: Array, i: Int): Int
{_PRESENT}
{_IS_MATRIX}
{_WITHIN}
  ensures result == width(a)

function flat_index(a: Array, i: Int, j: Int): Int
{_PRESENT}
{_IS_MATRIX}
{_WITHIN}
  requires 0 <= j && j < width(a) // the index may be out of bounds
  ensures result == i * width(a) + j
  ensures 0 <= result && result < alen(a) * width(a)
  ensures result % width(a) == j && result \\ width(a) == i
"""
#: All that either encoding declares.
ARRAY_NAMES = tuple(
    """
    Array no_array alen loc first second nested row_number row_owner length cell row refs is_matrix width flat_refs
    cells row_length flat_index
    """.split()  # noqa: SIM905
)
ArrayTerm = tree.Cell | tree.Row | tree.Length
#: It gives the Viper of an operand.
_Text = Callable[[Expression], str]


class ArrayEncoding(Protocol):
    """A method raises `Undecided` for what the encoding cannot express."""

    def prelude(self, *, has_matrices: bool) -> str:
        """The declarations that the terms need."""

    def term(self, node: ArrayTerm, text: _Text) -> str:
        """For a cell, it is the reference that holds the value."""

    def shape(self, array: str, lengths: Sequence[str], fresh_index: Callable[[], str]) -> str:
        """The assertion that the array is not null and has these lengths, and that its rows differ."""


class DomainArrays:
    """An element is `loc(a, i)`, which has the inverses `first` and `second`. A matrix is an array of arrays."""

    def prelude(self, *, has_matrices: bool) -> str:
        return f"{_DOMAIN}\n{_ROW}" if has_matrices else _DOMAIN

    def term(self, node: ArrayTerm, text: _Text) -> str:
        match node:
            case tree.Length(array):
                return f"length({text(array)})"
            case tree.Row(array, index):
                return f"row({text(array)}, {text(index)})"
            case tree.Cell(array, index):
                return f"cell({text(array)}, {text(index)})"

    def shape(self, array: str, lengths: Sequence[str], fresh_index: Callable[[], str]) -> str:
        outer = _has_length(array, lengths[0])
        if len(lengths) == 1:
            return outer
        index = fresh_index()
        row = f"nested({array}, {index})"
        # The inverse `row_number` makes the rows of one array differ.
        of_row = f"{self.shape(row, lengths[1:], fresh_index)} && row_number({array}, {row}) == {index}"
        if len(lengths) > 2 or array.startswith("nested("):
            # With more than two dimensions, the rows of different arrays must differ too.
            of_row += f" && row_owner({row}) == {array}"
        return f"{outer} && (forall {index}: Int :: {{ {row} }} 0 <= {index} && {index} < {lengths[0]} ==> {of_row})"


class SequenceArrays:
    """An array is a sequence of references that differ pairwise. A matrix is one such sequence, row after row."""

    def prelude(self, *, has_matrices: bool) -> str:
        return f"{_SEQUENCE}\n{_FLAT}" if has_matrices else _SEQUENCE

    def term(self, node: ArrayTerm, text: _Text) -> str:
        if isinstance(node, tree.Row):
            raise _not_flat()
        if isinstance(node.array, tree.Row):
            return self._term_on_row(node, node.array, text)
        if isinstance(node, tree.Length):
            return f"length({text(node.array)})"
        return f"cells({text(node.array)})[{text(node.index)}]"

    def _term_on_row(self, node: tree.Cell | tree.Length, row: tree.Row, text: _Text) -> str:
        has_third_dimension = isinstance(row.array, tree.Row) or row.type.is_matrix
        if has_third_dimension:
            raise _not_flat()
        matrix, row_index = text(row.array), text(row.index)
        if isinstance(node, tree.Length):
            return f"row_length({matrix}, {row_index})"
        return f"flat_refs({matrix})[flat_index({matrix}, {row_index}, {text(node.index)})]"

    def shape(self, array: str, lengths: Sequence[str], fresh_index: Callable[[], str]) -> str:
        match lengths:
            case [length]:
                return _has_length(array, length)
            case [height, width]:
                has_rows = f"is_matrix({array}) && width({array}) == {width}"
                return f"{_has_length(array, height)} && ({height} > 0 ==> {has_rows})"
        raise _not_flat()


def _has_length(array: str, length: str) -> str:
    return f"{array} != no_array() && alen({array}) == {length}"


def _not_flat() -> Undecided:
    return Undecided(Reason.UNSUPPORTED, "as sequences, arrays have two dimensions at most, and a row is no value", "")


#: By the value of the option `arrays`.
ENCODINGS: dict[str, ArrayEncoding] = {"domain": DomainArrays(), "sequence": SequenceArrays()}
