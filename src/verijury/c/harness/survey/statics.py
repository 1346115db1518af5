"""The static variables that a function reads, and who can change them."""

from collections.abc import Iterable
from typing import NamedTuple

from verijury.c.frontend.tree import Gap, Storage, Variable
from verijury.c.frontend.types import Pointer, Record, Type, is_function_pointer, without_arrays
from verijury.c.frontend.walk import statements
from verijury.c.harness.survey.files import File, Library
from verijury.c.harness.survey.flows import Flows, Kind, Node, Reader
from verijury.c.harness.survey.records import Exposure, Use


class Changes(NamedTuple):
    """`exposure` is None if it never changes."""

    exposure: Exposure | None
    #: The functions of its file that write it, or hand its address to one that does.
    writers: list[str]


def flows_of(library: Library, functions: Iterable[tuple[File, str]]) -> Flows:
    flows = Flows()
    seen: set[Variable] = set()
    for file, name in functions:
        function = file.function(name)
        reader = Reader(flows, function, library.machine, library.defined)
        reader.read(function.code)
        for variable in file.named_in(name)[1]:
            if variable not in seen:
                seen.add(variable)
                reader.initialiser(variable)
    return flows


def changes_of(variable: Variable, file: File, library: Library) -> Changes:
    if variable.storage is Storage.EXTERNAL:
        return Changes(Exposure.UNDEFINED, [])
    if variable.is_const or not variable.name:
        return Changes(None, [])
    users = [name for name in file.functions_mentioning(variable.name) if _may_name(file, name, variable)]
    is_in_an_initialiser = any(
        name != variable.name and not file.catalogue.is_function(name) for name in file.mentioning(variable.name)
    )
    is_exported = file.catalogue.is_at_file_scope(variable.name, variable.at) and not file.catalogue.is_static(
        variable.name
    )
    is_open = is_exported or is_in_an_initialiser
    writers = []
    is_written = False
    for name in users:
        uses = _uses_of_its_address(variable, file, name, library)
        is_open |= Use.KEPT in uses
        is_written |= Use.WRITTEN in uses
        # What a pointer in it leads to is state too, which any of its users may write or free.
        if uses & (Use.WRITTEN | Use.KEPT) or _leads_to_data(variable.type):
            writers.append(name)
    return Changes(Exposure.OPEN if is_open else Exposure.CLOSED if is_written else None, writers)


def _leads_to_data(type: Type) -> bool:
    type = without_arrays(type)
    if isinstance(type, Record):
        return any(_leads_to_data(member.type) for member in type.members)
    return isinstance(type, Pointer) and not is_function_pointer(type)


def _may_name(file: File, function: str, variable: Variable) -> bool:
    return variable in file.named_in(function)[1] or _has_a_gap(file, function)


def _has_a_gap(file: File, function: str) -> bool:
    return any(isinstance(statement, Gap) for statement in statements(file.function(function).code))


def _uses_of_its_address(variable: Variable, file: File, function: str, library: Library) -> Use:
    """In this function, and in the callees into which the address flows."""
    if _has_a_gap(file, function):
        return Use.KEPT
    address = Node(Kind.OBJECT, variable.name)
    read = {function: file}
    flows = flows_of(library, [(file, function)])
    while callees := _receivers(flows, address) - read.keys():
        for name in sorted(callees):
            defining = library.file_of(name, file)
            if defining is None or _has_a_gap(defining, name):
                return Use.KEPT
            read[name] = defining
            callee = defining.function(name)
            Reader(flows, callee, library.machine, library.defined).read(callee.code)
    return flows.uses_of(address)


def _receivers(flows: Flows, address: Node) -> set[str]:
    """The functions that are given the address, or a pointer into its object."""
    nodes = set()
    pending = [address]
    while pending:
        for node in flows.reach(pending.pop()):
            if node not in nodes:
                nodes.add(node)
                if (interior := Node(Kind.INTERIOR, node)) in flows.edges:
                    pending.append(interior)
    return {node.key[0] for node in nodes if node.kind is Kind.PARAMETER and isinstance(node.key, tuple)}
