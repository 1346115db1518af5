"""Probes that a recursive function terminates.

Viper assumes a function's definition and postcondition whether it terminates or not, so `f(n) = f(n) + 1` proves
anything. Its own check of `decreases` does not suffice: it passes over the receiver of a field, as in `f(n).next`.

A probe is a copy of each function of a group. Its recursive calls go to a function without a body, whose precondition
asks for a smaller measure. So the back end finds the path conditions, and has the postcondition only for smaller
arguments, as in a proof by induction.
"""

from collections.abc import Iterator, Sequence

from verijury.contracts.cursor import Cursor
from verijury.contracts.viper.measures import Measure, height, height_of, recursive_calls, tree_of
from verijury.contracts.viper.outline import Member, Node, Outline
from verijury.contracts.viper.probes import background, formals, function_text, plain_postconditions
from verijury.contracts.viper.words import Edit, edited, names_of, tokens

#: Viper's check of `decreases` does not look for calls in these, or not in all of their parts.
_PASSED_OVER = ("FieldAccess", "PredicateAccess", "Asserting", "Applying", "MagicWand", "DecreasesTuple")


def needed_groups(outline: Outline) -> list[list[Member]]:
    """No proof rests on functions that have no postcondition, and that nothing else names."""
    needed = []
    for group in outline.recursive_groups:
        names = {function.name for function in group}
        is_used = any(mentioned & names for name, mentioned in outline.mentions.items() if name not in names)
        if is_used or any(function.ensures for function in group):
            needed.append(group)
    return needed


def is_checked_by_viper(group: Sequence[Member]) -> bool:
    """Whether the proof itself has covered every recursive call. `decreases _` and `decreases *` check nothing."""
    trees = [tree_of(function) for function in group]
    has_measures = all(
        tree.all("DecreasesTuple") and not tree.all("DecreasesWildcard", "DecreasesStar") for tree in trees
    )
    return has_measures and not any(recursive_calls(node, group) for tree in trees for node in tree.all(*_PASSED_OVER))


def can_be_probed(group: Sequence[Member]) -> bool:
    """A measure means nothing before the precondition holds, and heights nothing in the heap that `applying` makes."""
    names = {function.name for function in group}
    is_in_precondition = any(names_of(clause) & names for function in group for clause in function.requires)
    return not is_in_precondition and not any(tree_of(function).all("Applying") for function in group)


def probe(group: Sequence[Member], measures: Sequence[Measure], tag: str, outline: Outline) -> str:
    """It passes if each recursive call has a smaller measure than its caller. `tag` keeps its names apart."""
    bounds = [f"measure${position}" for position in range(len(measures[0]))]
    callees = {function.name: f"{function.name}$smaller${tag}" for function in group}
    declarations = []
    for function, measure in zip(group, measures, strict=True):
        name, parameters, type_, requires = function.name, function.parameters, function.type, function.requires
        declarations.append(
            function_text(
                callees[name],
                [*((bound, "Int") for bound in bounds), *parameters],
                type_,
                [*requires, _is_smaller(measure, bounds)],
                plain_postconditions(function, outline),
                None,
            )
        )
        # The measure is evaluated first, as the body may unfold what it reads.
        lets = "".join(f"let {bound} == ({part}) in " for bound, part in zip(bounds, measure, strict=True))
        if function.body is not None:
            body = lets + _redirected(function.body, callees, bounds)
            declarations.append(function_text(f"{name}$body${tag}", parameters, type_, requires, [], body))
        if plain_postconditions(function, outline) != function.ensures:
            ensures = [lets + _redirected(clause, callees, bounds) for clause in function.ensures]
            declarations.append(function_text(f"{name}$ensures${tag}", parameters, type_, requires, ensures, None))
    return "\n".join(declarations)


def _is_smaller(measure: Measure, bounds: Sequence[str]) -> str:
    """A part may fall only from a value that is not negative, so the order is well-founded."""
    condition = "false"
    for part, bound in reversed(list(zip(measure, bounds, strict=True))):
        condition = f"(({part}) < {bound} && 0 <= {bound}) || (({part}) <= {bound} && ({condition}))"
    return condition


def _redirected(text: str, callees: dict[str, str], bounds: Sequence[str]) -> str:
    words = tokens(text)
    edits: list[Edit] = []
    for at, word in enumerate(words):
        if word.text in callees:
            has_arguments = words[at + 2].text != ")"
            arguments = ", ".join([*bounds, ""] if has_arguments else bounds)
            edits.append((word.start, words[at + 1].end, f"{callees[word.text]}({arguments}"))
    return edited(text, edits)


def background_of(probes: Sequence[str], outline: Outline) -> str:
    predicates = outline.of_kind("Predicate")
    changed = {domain.name: _without_axioms_on_functions(domain, outline) for domain in outline.of_kind("Domain")}
    changed |= {
        predicate.name: _with_heights(predicate) for predicate in predicates if predicate.tree and predicate.body
    }
    heights = [
        function_text(height_of(predicate.name), predicate.parameters, "Int", [], ["result > 0"], None)
        for predicate in predicates
    ]
    return "\n".join([background(outline, probes, changed), *heights])


def _without_axioms_on_functions(member: Member, outline: Outline) -> str:
    """Such an axiom would bring the definition of a function into the proof that this function terminates."""
    called = outline.mentions[member.name]
    if not called:
        return member.text
    words = tokens(member.text)
    edits: list[Edit] = []
    for at, word in enumerate(words):
        if word.text == "axiom":
            brace = 1 if words[at + 1].text == "{" else 2
            end = at + Cursor(words, at).after_brackets(brace)
            if any(inner.text in called for inner in words[at:end]):
                edits.append((word.start, words[end - 1].end, ""))
    return edited(member.text, edits)


def _with_heights(predicate: Member) -> str:
    """Its body also says that the instances in it are lower than the predicate itself.

    That is so in any one heap, as a predicate is a least fixed point. A function does not change the heap.
    """
    own = f"{height_of(predicate.name)}({', '.join(name for name, _ in predicate.parameters)})"
    body = " && ".join([f"({predicate.body})", *_lower(tree_of(predicate).children[-1], own)])
    return f"predicate {predicate.name}({formals(predicate.parameters)}) {{ {body} }}"


def _lower(assertion: Node, own: str) -> Iterator[str]:
    match assertion.kind, assertion.children:
        case "PredicateAccessPredicate", [instance, *amounts]:
            if all(amount.kind in ("FullPerm", "WildcardPerm") for amount in amounts):
                yield f"{height(instance)} < {own}"
            elif not amounts[0].all("WildcardPerm"):
                # An instance of which there is nothing may be the predicate itself.
                yield f"(none < ({amounts[0].text}) ==> {height(instance)} < {own})"
        case "And", [left, right]:
            yield from _lower(left, own)
            yield from _lower(right, own)
        case "Implies", [condition, then]:
            yield from (f"(({condition.text}) ==> {fact})" for fact in _lower(then, own))
        case "CondExp", [condition, then, otherwise]:
            yield from (f"(({condition.text}) ==> {fact})" for fact in _lower(then, own))
            yield from (f"(!({condition.text}) ==> {fact})" for fact in _lower(otherwise, own))
        case "Let", [variable, value, body]:
            yield from (f"(let {variable.name} == ({value.text}) in {fact})" for fact in _lower(body, own))
        case "Forall", [*variables, body]:
            head = formals([(variable.name, variable.type) for variable in variables])
            yield from (f"(forall {head} :: {fact})" for fact in _lower(body, own))
