"""Guessing the measures of recursive functions. A guess is not trusted: `termination.py` has each one checked."""

import itertools
from collections.abc import Iterator, Sequence

from verijury.contracts.viper.calls import reachable, recursive_groups
from verijury.contracts.viper.heights import height, size
from verijury.contracts.viper.outline import Member, Node, Outline, tree_of

#: Integer expressions on a function's parameters, in lexicographic order.
Measure = tuple[str, ...]
#: So many guesses of one integer are made for a group of functions, and so many of two.
_GUESS_LIMIT = 16
_COMPARISONS = ("LtCmp", "LeCmp", "GtCmp", "GeCmp", "EqCmp", "NeCmp")
#: Most functions have their measure among the first guesses, and each guess costs a proof of the function's body.
_ROUNDS = (slice(0, 2), slice(2, 8), slice(8, None))


def in_rounds(group: Sequence[Member], outline: Outline) -> list[list[list[Measure]]]:
    """The guesses of each round. What `decreases` says has the first round to itself, as it is mostly right."""
    guesses = _guesses(group, outline)
    rounds = [guesses[part] for part in _ROUNDS]
    written = [_written(function, group, outline) for function in group]
    if not all(written):
        return rounds
    length = max(map(len, written))
    if any(len(measure) < length for measure in written):
        written = [_padded(measure, length) for measure in written]
    return [[written], *rounds]


def _padded(measure: Measure, length: int) -> Measure:
    """In Viper, a measure is larger than a longer one that starts with it. So a flag, 1 if absent, leads each part."""
    parts: list[str] = []
    for position in range(length):
        parts += ("0", measure[position]) if position < len(measure) else ("1", "0")
    return tuple(parts)


def _recursive_calls(node: Node, group: Sequence[Member]) -> list[Node]:
    names = {function.name for function in group}
    return [call for call in node.all("FuncApp") if call.name in names]


def _written(function: Member, group: Sequence[Member], outline: Outline) -> Measure:
    """The parts of its `decreases` that can be said in integers."""
    parts = [part for clause in tree_of(function).all("DecreasesTuple") for part in clause.children]
    integers = (_as_integer(part, outline) for part in parts if not _recursive_calls(part, group))
    return tuple(filter(None, integers))


def _as_integer(part: Node, outline: Outline) -> str | None:
    if part.kind == "PredicateInstance":
        return height(part)
    as_viper_orders = {"Int": part.text, "Bool": f"({part.text}) ? 1 : 0", "Ref": f"({part.text}) == null ? 0 : 1"}
    return as_viper_orders.get(part.type) or size(part.text, part.type, outline)


def _guesses(group: Sequence[Member], outline: Outline) -> list[list[Measure]]:
    """Each has a measure for every function of the group. The likeliest come first."""
    candidates = [_candidates(function, group, outline) for function in group]
    singles: list[list[Measure]] = [[(part,) for part in choice] for choice in _choices(candidates)]
    # Pairs are for nested recursion such as Ackermann's, where one argument falls and another starts anew.
    ordered = sorted(itertools.permutations(range(len(singles)), 2), key=max)
    pairs = [
        [major + minor for major, minor in zip(singles[first], singles[second], strict=True)]
        for first, second in ordered[:_GUESS_LIMIT]
    ]
    ranks = _ranks(group)
    if len(group) == 1:
        return singles + pairs
    return [
        [(*measure, str(ranks[function.name])) for function, measure in zip(group, guess, strict=True)]
        for guess in singles + pairs
    ]


def _choices(candidates: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """A candidate for each function. Functions that call each other are often alike, so equal positions come first."""
    # For several functions, half of the guesses are left for the mixed ones.
    alike = itertools.islice(zip(*candidates, strict=False), _GUESS_LIMIT // min(2, len(candidates)))
    likeliest = [of_function[:4] for of_function in candidates]
    mixed = itertools.islice(itertools.product(*likeliest), _GUESS_LIMIT)
    return list(dict.fromkeys([*alike, *mixed]))[:_GUESS_LIMIT]


def _ranks(group: Sequence[Member]) -> dict[str, int]:
    """A call that only passes variables on leaves any measure as it is, so its callee must have a lower rank."""
    passing = {}
    for function in group:
        calls = _recursive_calls(tree_of(function), group)
        passing[function.name] = {call.name for call in calls if _only_passes_on(call)}
    if recursive_groups(passing):
        return dict.fromkeys(passing, 0)
    return {name: len(reachable(passing, [name])) for name in passing}


def _only_passes_on(call: Node) -> bool:
    return all(argument.kind in ("LocalVar", "IntLit") for argument in call.children)


def _candidates(function: Member, group: Sequence[Member], outline: Outline) -> list[str]:
    """Integer expressions that may fall at each recursive call. The likeliest come first."""
    tree = tree_of(function)
    clauses = [node for node in tree.children if node.kind != "LocalVarDecl" and not node.kind.startswith("Decreases")]
    changing = _changing(function, group)
    heights = [part for clause in clauses[: len(function.requires)] for part in _heights(clause)]
    if not any(tree_of(member).all("Unfolding") for member in group):
        heights = []
    integers = [name for name, type_ in function.parameters if name in changing and type_ == "Int"]
    parameters = [(name, type_) for name, type_ in function.parameters if name in changing]
    sizes = [part for name, type_ in parameters if (part := size(name, type_, outline))]
    # The conditions of the body come first, as they end the recursion.
    sides = [pair for clause in reversed(clauses) for pair in _compared(clause, function, changing, group)]
    rising, falling = _stepped(function, group, "Add"), _stepped(function, group, "Sub")
    # No measure grows with a counter that only rises, or shrinks with one that only falls.
    distances = [
        larger if smaller == "0" else f"({larger}) - ({smaller})"
        for larger, smaller in sides
        if larger not in rising - falling and smaller not in falling - rising
    ]
    magnitudes = [f"{name} < 0 ? -{name} : {name}" for name in integers if name in rising & falling]
    integers = [name for name in integers if name not in rising - falling]
    sums = [" + ".join(parts) for parts in (heights, sizes, integers) if len(parts) > 1]
    ordered = [*heights, *sizes, *distances[:2], *integers, *sums, *magnitudes, *distances[2:]]
    return list(dict.fromkeys(ordered)) or ["0"]


def _stepped(function: Member, group: Sequence[Member], operator: str) -> set[str]:
    """The parameters `n` for which a call of the function itself passes `n + 1`, or the like with that operator."""
    calls = _recursive_calls(tree_of(function), [function]) if len(group) == 1 else []
    return {
        name
        for call in calls
        for (name, _), value in zip(function.parameters, call.children, strict=True)
        if value.kind == operator and value.children[0].text == name and value.children[1].text.isdigit()
    }


def _changing(function: Member, group: Sequence[Member]) -> set[str]:
    """The parameters that some recursive call may give another value."""
    names = [name for name, _ in function.parameters]
    if len(group) > 1:
        return set(names)
    calls = _recursive_calls(tree_of(function), group)
    return {name for call in calls for name, value in zip(names, call.children, strict=True) if value.text != name}


def _heights(assertion: Node) -> Iterator[str]:
    """That of each predicate in a precondition. It is 0 where the predicate is not required."""
    match assertion.kind, assertion.children:
        case "PredicateAccessPredicate", [instance, *_]:
            yield height(instance)
        case "And", [left, right]:
            yield from _heights(left)
            yield from _heights(right)
        case "Implies", [condition, then]:
            yield from (f"(({condition.text}) ? {part} : 0)" for part in _heights(then))
        case "CondExp", [condition, then, otherwise]:
            yield from (f"(({condition.text}) ? {part} : 0)" for part in _heights(then))
            yield from (f"(({condition.text}) ? 0 : {part})" for part in _heights(otherwise))


def _compared(clause: Node, function: Member, changing: set[str], group: Sequence[Member]) -> Iterator[tuple[str, str]]:
    """The sides of `a < b` and the like, in both orders: one side rises to the other, or falls to it."""
    parameters = {name for name, _ in function.parameters}
    for comparison in clause.all(*_COMPARISONS):
        left, right = comparison.children
        variables = {node.name for node in comparison.all("LocalVar", "Result")}
        is_on_parameters = variables <= parameters and not _recursive_calls(comparison, group)
        if left.type == "Int" and is_on_parameters and variables & changing:
            yield left.text, right.text
            yield right.text, left.text
