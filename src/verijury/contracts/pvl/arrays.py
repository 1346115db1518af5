"""The two encodings of arrays, after sections 4.1 and 4.2 of Mulder's thesis. Both check bounds and `null`."""

from collections.abc import Callable, Sequence

from verijury.contracts.pvl.tree import ARRAY, Node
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


def _pairwise(name: str) -> str:
    inside = " && ".join(f"0 <= {i} && {i} < |{name}(a)|" for i in "ij")
    both = f"{name}(a)[i], {name}(a)[j]"
    fact = f"{inside} && {both.replace(',', ' ==')} ==> i == j"
    return f"  axiom {{ forall a: Array, i: Int, j: Int :: {{ {both} }}\n    {fact} }}"


_SEQUENCE = f"""{_COMMON}
  function refs(a: Array): Seq[Ref]
  axiom {{ forall a: Array :: {{ refs(a) }} |refs(a)| == alen(a) }}
{_pairwise("refs")}

  function is_matrix(a: Array): Bool
  function width(a: Array): Int
  function flat_refs(a: Array): Seq[Ref]
  axiom {{ forall a: Array :: {{ flat_refs(a) }}
    is_matrix(a) && width(a) >= 0 ==> |flat_refs(a)| == alen(a) * width(a) }}
{_pairwise("flat_refs")}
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
NAMES = "Array no_array alen loc first second nested row_number row_owner length cell row refs is_matrix"
NAMES += " width flat_refs cells row_length flat_index"
Text = Callable[[Node], str]


class DomainArrays:
    """An element is `loc(a, i)`, which has the inverses `first` and `second`. A matrix is an array of arrays."""

    def prelude(self, has_matrices: bool) -> str:
        return _DOMAIN + f"\n{_ROW}" * has_matrices

    def term(self, node: Node, text: Text) -> str:
        """For `length`, `row`, or the reference of a `cell`."""
        return f"{node.op}({', '.join(map(text, node.args))})"

    def shape(self, array: str, lengths: Sequence[str], index: Callable[[], str]) -> str:
        """It is not null and has these lengths, and its rows differ."""
        own = f"{array} != no_array() && alen({array}) == {lengths[0]}"
        if len(lengths) == 1:
            return own
        row = f"nested({array}, {(i := index())})"
        each = f"{self.shape(row, lengths[1:], index)} && row_number({array}, {row}) == {i}"
        each += f" && row_owner({row}) == {array}" * (len(lengths) > 2 or array.startswith("nested("))
        return f"{own} && (forall {i}: Int :: {{ {row} }} 0 <= {i} && {i} < {lengths[0]} ==> {each})"


class SequenceArrays(DomainArrays):
    """An array is a sequence of references that differ pairwise. A matrix is one such sequence."""

    def prelude(self, has_matrices: bool) -> str:
        return _SEQUENCE + f"\n{_FLAT}" * has_matrices

    def term(self, node: Node, text: Text) -> str:
        base = node.args[0]
        if (
            node.op == "row"
            or (base.op == "row" and base.args[0].op == "row")
            or (node.op == "length" and base.op == "row" and base.type.inner.name == ARRAY)
        ):
            raise _not_flat()
        if base.op != "row":
            return f"length({text(base)})" if node.op == "length" else f"cells({text(base)})[{text(node.args[1])}]"
        matrix, row = map(text, base.args)
        if node.op == "length":
            return f"row_length({matrix}, {row})"
        return f"flat_refs({matrix})[flat_index({matrix}, {row}, {text(node.args[1])})]"

    def shape(self, array: str, lengths: Sequence[str], index: Callable[[], str]) -> str:
        if len(lengths) > 2:
            raise _not_flat()
        own = super().shape(array, lengths[:1], index)
        return (
            own
            if len(lengths) == 1
            else f"{own} && ({lengths[0]} > 0 ==> is_matrix({array}) && width({array}) == {lengths[1]})"
        )


def _not_flat() -> Undecided:
    return Undecided(Reason.UNSUPPORTED, "as sequences, arrays have two dimensions at most, and a row is no value", "")


ENCODINGS = {"domain": DomainArrays(), "sequence": SequenceArrays()}
