"""Guards against the faults of Silicon and Carbon with magic wands."""

from collections.abc import Iterator

from verijury.contracts.viper.outline import Node, Outline, Wand, tree_of
from verijury.contracts.viper.probes import formals
from verijury.contracts.viper.words import names_of

_QUANTIFIERS = {"forall", "exists", "quasihavocall"}
_RESOURCES = ("FieldAccessPredicate", "PredicateAccessPredicate", "MagicWand")
#: Their values may come from any field.
_OPAQUE_READS = ("Unfolding", "Applying", "CurrentPerm", "ForPerm")
#: These bring permissions in, which rules out each case in which the method has them already.
_GAINS = ("Apply", "Applying", "MethodCall", "Inhale", "Assume", "Goto")


def _trees(outline: Outline) -> list[Node]:
    return [member.tree for member in outline.members if member.tree and member.tree.all("MagicWand")]


def unchecked_by(back_end: str, outline: Outline) -> list[Wand]:
    """Silicon does not check that a wand is well formed (viperproject/silicon#974).

    Carbon does, but in `package` it lets the right side read what only the left side has the permission for.
    """
    return [wand for wand in outline.wands if back_end == "silicon" or wand.is_packaged]


def well_formedness_probe(wand: Wand, back_end: str, tag: str) -> str:
    """It passes if each side has the permissions for what it reads. The body of a loop starts without any."""
    left, right = (side.replace("old[lhs]", "old[left$side]") for side in (wand.left, wand.right))
    lines = [f"method wand${tag}({formals([*wand.variables, ('any$case', 'Bool')])}) {{"]
    if back_end == "carbon":
        # The probe knows nothing of the variables, and Carbon has checked the amounts where the wand stands.
        lines += [f"inhale none < {name}" for name, type_ in wand.variables if type_ == "Perm"]
    return "\n".join([*lines, f"inhale {left}", "label left$side", f"while (any$case) {{ inhale {right} }}", "}"])


def silicon_fault(outline: Outline) -> str | None:
    """With quantified permissions, Silicon has one value for a wand's left side, however often it is applied.

    Two applications in different states then contradict each other (viperproject/silicon#307 and #985). Two
    instances of a quantified wand share that value too, so it needs no `applying`.
    """
    trees = _trees(outline)
    if outline.has_quantified_wand and any(tree.all("Package", "Apply", "Applying") for tree in trees):
        return "a quantified wand, in a program that packages or applies a wand"
    # A trigger alone can make Silicon treat a field as quantified.
    members = outline.of_kind("Method", "Function", "Predicate")
    has_quantifier = any(names_of(member.text) & _QUANTIFIERS for member in members)
    if has_quantifier and any(tree.all("Applying") for tree in trees):
        return "`applying`, in a program with quantifiers"
    return None


def package_with_cases(outline: Outline) -> Node | None:
    """A `package` that may take other permissions for each value that its left side brings, where that can matter.

    A wand has one footprint for all such cases, but both back ends go on with each apart (viperproject/silicon#573,
    viperproject/carbon#394). That is harmless while the rest of the method is proved for all cases. It is not once
    some are ruled out.
    """
    for tree in _trees(outline):
        nodes = list(tree.below())
        for position, node in enumerate(nodes):
            if node.kind == "Package":
                later = nodes[position + sum(1 for _ in node.below()) :]
                if any(other.kind in _GAINS for other in later) and _has_cases(node, outline):
                    return node
    return None


def _has_cases(package: Node, outline: Outline) -> bool:
    wand, script = package.children
    left = wand.children[0]
    # What the script unfolds or gets from a wand may come from the left side.
    brought = [left, *(applied.children[0].children[1] for applied in script.all("Apply"))]
    brought += _bodies(script.all("Unfold"), outline)
    if not any(assertion.all(*_RESOURCES) for assertion in brought):
        return False
    fields = {access.children[0].name for assertion in brought for access in assertion.all("FieldAccessPredicate")}
    parts = [wand, script, *_bodies(script.all("Fold", "Unfold"), outline)]
    return any(_may_read(deciding, fields, outline) for part in parts for deciding in _deciding(part))


def _bodies(statements: list[Node], outline: Outline) -> list[Node]:
    """Those of the predicates that are folded or unfolded."""
    names = (statement.children[0].children[0].name for statement in statements)
    return [tree_of(outline.named[name]).children[-1] for name in names]


def _deciding(node: Node) -> Iterator[Node]:
    """The expressions on which it may depend which permissions an assertion or a statement takes."""
    match node.kind:
        case "FieldAccessPredicate" | "PredicateAccessPredicate":
            location, *amount = node.children
            yield from location.children + amount
        case "And" | "MagicWand" | "Seqn" | "Fold" | "Unfold" | "Apply" | "Package" | "Assert" | "Exhale" | "Inhale":
            for child in node.children:
                # A pure conjunct takes nothing.
                if node.kind == "Seqn" or child.all(*_RESOURCES):
                    yield from _deciding(child)
        case "Implies" | "CondExp" | "If" | "Forall" | "Let":
            for child in node.children:
                is_branch = child.kind == "Seqn" or child.all(*_RESOURCES)
                yield from _deciding(child) if is_branch else [child]
        case _:
            yield node


def _may_read(expression: Node, fields: set[str], outline: Outline) -> bool:
    """Whether it may read one of the fields or the content of a predicate, other than before the `package`."""
    if expression.kind == "Old" or (expression.kind == "LabelledOld" and expression.name != "lhs"):
        return False
    if expression.kind in _OPAQUE_READS or (expression.kind == "FieldAccess" and expression.name in fields):
        return True
    if expression.kind == "FuncApp" and any("acc(" in clause for clause in outline.named[expression.name].requires):
        return True
    return any(_may_read(child, fields, outline) for child in expression.children)
