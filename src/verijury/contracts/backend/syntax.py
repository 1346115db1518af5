"""Viper's syntax tree, in the process that holds the JVM. `viper/outline.py` says what an outline has."""

from collections.abc import Iterator
from typing import Any

import jpype

from verijury.contracts.viper.calls import recursive_groups
from verijury.contracts.viper.outline import call_graph

#: The method that gives what a node of each kind names.
_NAMES = {
    "LocalVar": "name",
    "LocalVarDecl": "name",
    "FuncApp": "funcname",
    "PredicateAccess": "predicateName",
    "PredicateInstance": "p",
    "LabelledOld": "oldLabel",
}
_QUANTIFIERS = ("Forall", "Exists", "Quasihavocall")
#: Whether these have a value depends on where they stand.
_PARTIAL = {"Old", "LabelledOld", "SeqIndex", "SeqUpdate", "MapLookup", "Div", "Mod", "FuncApp"}


def listed(sequence: Any) -> list[Any]:
    return list(jpype.JClass("scala.jdk.javaapi.CollectionConverters").asJava(sequence))


def place_of(position: Any) -> list[Any] | None:
    if not hasattr(position, "line"):
        return None
    return [str(position.file()) if hasattr(position, "file") else "", int(position.line()), int(position.column())]


def _ast(kind: str) -> Any:
    return jpype.JClass(f"viper.silver.ast.{kind}")


def _made(kind: str, like: Any, *arguments: Any) -> Any:
    """A new node, at the place of another."""
    return _ast(kind)(*arguments, like.pos(), like.info(), like.errT())


def _kind(node: Any) -> str:
    return type(node).__name__.rpartition(".")[2]


def _children(node: Any) -> list[Any]:
    """Without types and triggers, neither of which is evaluated."""
    if _kind(node) == "DecreasesTuple":
        # Its condition is no part of the measure.
        return listed(node.tupleExpressions())
    ignored = (_ast("Type"), _ast("Trigger"))
    return [child for child in listed(node.subnodes()) if not isinstance(child, ignored)]


def _below(root: Any) -> Iterator[Any]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(_children(node))


def check_updates(front: Any) -> None:
    """Carbon does not check the index of `s[i := v]`. It does that of `let _ == (s[i]) in s[i := v]`."""
    program = front.program().get()
    members = [member for member in listed(program.subnodes()) if _kind(member) != "Domain"]
    updates = dict.fromkeys(node for member in members for node in _below(member) if _kind(node) == "SeqUpdate")
    # An update is no longer found once one within it is replaced, so the longest come first.
    for number, update in enumerate(sorted(updates, key=lambda node: -len(str(node)))):
        # An update keeps the length. Were the inner ones repeated, a chain of them would grow exponentially.
        sequence = update.s()
        while _kind(sequence) == "SeqUpdate":
            sequence = sequence.s()
        element = _made("SeqIndex", update, sequence, update.idx())
        unused = _made("LocalVarDecl", update, f"element$checked${number}", element.typ())
        program = program.replace(update, _made("Let", update, unused, element, update))
    getattr(front, "_program_$eq")(jpype.JClass("scala.Some")(program))


def outline_of(program: Any) -> dict[str, Any]:
    """Walking the tree from Python is slow, so only the declarations that a guard reads are given as trees."""
    pairs = [(member, _member(member)) for member in listed(program.subnodes())]
    graph = call_graph({found["name"]: found["text"] for _, found in pairs if found["kind"] == "Function"})
    recursive = {name for group in recursive_groups(graph) for name in group}
    with_wands = [member for member, found in pairs if "--*" in found["text"]]
    for member, found in pairs:
        is_predicate_needed = found["kind"] == "Predicate" and (recursive or with_wands)
        if found["name"] in recursive or "--*" in found["text"] or is_predicate_needed:
            found["tree"] = _tree(member, has_text=found["kind"] != "Method")
    nodes = [node for member in with_wands for node in _below(member)]
    wands = dict.fromkeys(node for node in nodes if _kind(node) == "MagicWand")
    packaged = {part for node in nodes if _kind(node) == "Package" for part in _below(node.wand())}
    return {
        "members": [found for _, found in pairs],
        "wands": [_wand(wand, program) | {"is_packaged": wand in packaged} for wand in wands],
        "has_quantified_wand": any("--*" in str(node) for node in nodes if _kind(node) in _QUANTIFIERS),
    }


def _member(member: Any) -> dict[str, Any]:
    kind = _kind(member)
    found: dict[str, Any] = {"kind": kind, "name": str(member.name()), "place": place_of(member.pos())}
    found |= {"text": str(member), "parameters": [], "type": "", "requires": [], "ensures": []}
    found |= {"body": None, "tree": None, "functions": [], "type_variables": []}
    if kind in ("Domain", "Adt"):
        found["type_variables"] = [str(variable) for variable in listed(member.typVars())]
        functions = member.functions() if kind == "Domain" else member.constructors()
        found["functions"] = [_member(function) for function in listed(functions)]
    if kind in ("Function", "Predicate", "DomainFunc", "AdtConstructor"):
        # The parameter of a domain's function needs no name.
        for parameter in listed(member.formalArgs()):
            found["parameters"].append([str(parameter.name()) if kind != "DomainFunc" else "", str(parameter.typ())])
    if kind in ("Function", "DomainFunc"):
        found["type"] = str(member.typ())
    if kind in ("Function", "Predicate") and member.body().isDefined():
        found["body"] = str(member.body().get())
    if kind == "Function":
        for key, clauses in (("requires", member.pres()), ("ensures", member.posts())):
            found[key] = [str(clause) for clause in listed(clauses) if not _kind(clause).startswith("Decreases")]
    return found


def _tree(root: Any, has_text: bool) -> list[list[Any]]:
    """Its nodes in postorder."""
    nodes, pending = [], [root]
    while pending:
        node = pending.pop()
        kind, children = _kind(node), _children(node)
        name = str(getattr(node, _NAMES[kind])()) if kind in _NAMES else ""
        if kind == "FieldAccess":
            name = str(node.field().name())
        is_spelled = has_text and isinstance(node, (_ast("Exp"), _ast("LocalVarDecl")))
        type_, text = (str(node.typ()), str(node)) if is_spelled else ("", "")
        place = place_of(node.pos()) if kind in ("Package", "MagicWand") else None
        nodes.append([kind, name, type_, text, place, len(children)])
        pending += children
    return nodes[::-1]


def _wand(wand: Any, program: Any) -> dict[str, Any]:
    """The back end itself evaluates the parts that do not depend on the wand's own state, and checks them in place."""
    place = place_of(wand.pos())
    parts = dict.fromkeys(listed(wand.subexpressionsToEvaluate(program)))
    for number, part in enumerate(sorted(parts, key=lambda node: -len(str(node)))):
        if any(_kind(node) in _PARTIAL for node in _below(part)) and "old[lhs]" not in str(part):
            wand = wand.replace(part, _made("LocalVar", part, f"part$of$wand${number}", part.typ()))
    nodes = list(_below(wand))
    bound = {str(node.name()) for node in nodes if _kind(node) == "LocalVarDecl"}
    used = {str(node.name()): str(node.typ()) for node in nodes if _kind(node) == "LocalVar"}
    variables = [[name, type_] for name, type_ in used.items() if name not in bound]
    return {"left": str(wand.left()), "right": str(wand.right()), "variables": variables, "place": place}
