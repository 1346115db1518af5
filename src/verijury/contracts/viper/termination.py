"""Probes that a recursive function terminates.

Viper assumes a function's definition and postcondition whether it terminates or not, so `f(n) = f(n) + 1` proves
anything. Its own check of `decreases` does not suffice: it passes over the receiver of a field, as in `f(n).next`,
and takes `decreases _` and any order that a program declares on trust.

A probe is a copy of each function of a group. Its recursive calls go to a function without a body, whose precondition
asks for a smaller measure. So the back end finds the path conditions, and has the postcondition only for smaller
arguments, as in a proof by induction.
"""

from collections.abc import Sequence

from verijury.contracts.cursor import after_brackets
from verijury.contracts.viper import heights
from verijury.contracts.viper.measures import Measure
from verijury.contracts.viper.outline import Member, Outline, tree_of
from verijury.contracts.viper.probes import background, function_text, plain_postconditions
from verijury.contracts.viper.words import Edit, edited, names_of, tokens


def needed_groups(outline: Outline) -> list[list[Member]]:
    """No proof rests on functions that have no postcondition, and that nothing else names."""
    needed = []
    for group in outline.recursive_groups:
        names = {function.name for function in group}
        is_used = any(mentioned & names for name, mentioned in outline.mentions.items() if name not in names)
        if is_used or any(function.ensures for function in group):
            needed.append(group)
    return needed


def recursive_through_axioms(outline: Outline) -> list[Member]:
    """The functions that an axiom may bring into their own definition or proof, where no measure can be asked for.

    `f(n) { d(n) + 1 }` is recursive beside the axiom `d(n) == f(n)`. Any axiom that names `f` may also give the proof
    of its postcondition that very postcondition.
    """
    domains = outline.of_kind("Domain")
    axiomatic = {function.name for domain in domains for function in domain.functions}
    return [
        function
        for function in outline.needed_by("\n".join(domain.text for domain in domains))
        if (function.body is not None and function.ensures) or names_of(function.text) & axiomatic
    ]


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
    """Each recursive call goes to its callee's stand-in, and passes the caller's measure first."""
    words = tokens(text)
    edits: list[Edit] = []
    for position, word in enumerate(words):
        if word.text in callees:
            has_arguments = words[position + 2].text != ")"
            arguments = ", ".join([*bounds, ""] if has_arguments else bounds)
            edits.append(Edit(word.start, words[position + 1].end, f"{callees[word.text]}({arguments}"))
    return edited(text, edits)


def background_of(probes: Sequence[str], outline: Outline) -> str:
    changed = {domain.name: _without_axioms_on_functions(domain, outline) for domain in outline.of_kind("Domain")}
    for predicate in outline.of_kind("Predicate"):
        if predicate.body is not None:
            changed[predicate.name] = heights.with_heights(predicate)
    return "\n".join([background(outline, probes, changed), *heights.declarations(outline)])


def _without_axioms_on_functions(member: Member, outline: Outline) -> str:
    """Such an axiom would bring the definition of a function into the proof that this function terminates."""
    called = outline.mentions[member.name]
    if not called:
        return member.text
    words = tokens(member.text)
    edits: list[Edit] = []
    for position, word in enumerate(words):
        if word.text == "axiom":
            # An axiom may have a name.
            brace = position + 1 if words[position + 1].text == "{" else position + 2
            end = after_brackets(words, brace)
            if any(inner.text in called for inner in words[position:end]):
                edits.append(Edit(word.start, words[end - 1].end, ""))
    return edited(member.text, edits)
