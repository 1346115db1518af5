"""The heights of predicate instances and of values of ADTs, as integers that a measure can use.

Both are finite trees, so each is higher than its parts.
"""

from collections.abc import Iterator

from verijury.contracts.viper.outline import Member, Node, Outline, tree_of
from verijury.contracts.viper.probes import formals, function_text

_OF_VALUES = """domain Height$[T$] {
  function height$(value$: T$): Int
  axiom { forall value$: T$ :: { height$(value$) } height$(value$) >= 0 }
}"""


def height(instance: Node) -> str:
    return f"{instance.name}$height({', '.join(argument.text for argument in instance.children)})"


def size(expression: str, type_: str, outline: Outline) -> str | None:
    """An integer that is smaller for a part of a collection or of an ADT's value. None for another type."""
    name = type_.partition("[")[0]
    if name in ("Seq", "Set", "Multiset", "Map"):
        return f"|({expression})|"
    return f"height$({expression})" if any(adt.name == name for adt in outline.of_kind("Adt")) else None


def declarations(outline: Outline) -> list[str]:
    """Those of the functions that `height` and `size` name."""
    of_predicates = [
        function_text(f"{predicate.name}$height", predicate.parameters, "Int", [], ["result > 0"], None)
        for predicate in outline.of_kind("Predicate")
    ]
    of_adts = [_axioms(adt) for adt in outline.of_kind("Adt")]
    return [*of_predicates, _OF_VALUES, *of_adts] if of_adts else of_predicates


def _axioms(adt: Member) -> str:
    variables = f"[{', '.join(adt.type_variables)}]" if adt.type_variables else ""
    axioms = [
        f"axiom {{ forall value$: {adt.name}{variables} :: {{ value$.{field} }} "
        f"value$.is{constructor.name} ==> height$(value$.{field}) < height$(value$) }}"
        for constructor in adt.functions
        for field, _ in constructor.parameters
    ]
    return "\n".join([f"domain {adt.name}$Height{variables} {{", *axioms, "}"])


def with_heights(predicate: Member) -> str:
    """Its body also says that the instances in it are lower than the predicate itself.

    That is so in any one heap, as a predicate is a least fixed point. A function does not change the heap.
    """
    ceiling = f"{predicate.name}$height({', '.join(name for name, _ in predicate.parameters)})"
    body = " && ".join([f"({predicate.body})", *_lower(tree_of(predicate).children[-1], ceiling)])
    return f"predicate {predicate.name}({formals(predicate.parameters)}) {{ {body} }}"


def _lower(assertion: Node, ceiling: str) -> Iterator[str]:
    """For each instance in the assertion: where the assertion has it, its height is below the ceiling."""
    match assertion.kind, assertion.children:
        case "PredicateAccessPredicate", [instance, *amounts]:
            if all(amount.kind in ("FullPerm", "WildcardPerm") for amount in amounts):
                yield f"{height(instance)} < {ceiling}"
            elif not amounts[0].all("WildcardPerm"):
                # An instance of which there is nothing may be the predicate itself.
                yield f"(none < ({amounts[0].text}) ==> {height(instance)} < {ceiling})"
        case "And", [left, right]:
            yield from _lower(left, ceiling)
            yield from _lower(right, ceiling)
        case "Implies", [condition, then]:
            yield from (f"(({condition.text}) ==> {ordering})" for ordering in _lower(then, ceiling))
        case "CondExp", [condition, then, otherwise]:
            yield from (f"(({condition.text}) ==> {ordering})" for ordering in _lower(then, ceiling))
            yield from (f"(!({condition.text}) ==> {ordering})" for ordering in _lower(otherwise, ceiling))
        case "Let", [variable, value, body]:
            yield from (f"(let {variable.name} == ({value.text}) in {ordering})" for ordering in _lower(body, ceiling))
        case "Forall", [*variables, body]:
            head = formals([(variable.name, variable.type) for variable in variables])
            yield from (f"(forall {head} :: {ordering})" for ordering in _lower(body, ceiling))
