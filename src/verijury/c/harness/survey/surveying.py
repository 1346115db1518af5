"""Surveying a library for the harness of one function."""

import pickle
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from verijury.c.analysis import library as c_library
from verijury.c.frontend import build, tree, types
from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.frontend.importer.signature import signature_alone
from verijury.c.frontend.tree import Variable
from verijury.c.frontend.types import MACHINES
from verijury.c.frontend.walk import called, parts, uncast
from verijury.c.harness.scenario import Scenario
from verijury.c.harness.survey.call_sites import is_unusual
from verijury.c.harness.survey.entry import ends_a_branch, leading_assertions, success_of
from verijury.c.harness.survey.files import File, Library, all_statements
from verijury.c.harness.survey.flows import ASSERTING, Flows, Kind, Node, parameter, pointee
from verijury.c.harness.survey.lifecycles import is_sealed, lifecycles, note_array_member, note_pointer_member
from verijury.c.harness.survey.ownership import overwrites_pointers
from verijury.c.harness.survey.records import (
    FOLLOWED,
    Exposure,
    Handling,
    Missing,
    Routine,
    Static,
    Survey,
    Use,
    member_key,
    record_key,
)
from verijury.c.harness.survey.statics import changes_of, flows_of
from verijury.c.harness.types import (
    bare,
    inner,
    key_of,
    may_lead_to_pointers,
    pointed_record,
    records_in,
    shape_of,
    sort_of,
)
from verijury.c.harness.words import ENDING, STOPPING, has_word

#: A harness calls at most so many callers of its function, and so many functions in a sequence.
_MOST_ROOTS = 8
_MOST_OPERATIONS = 40
#: These have a meaning of their own, so they get no stub.
_CONVENTIONS = ("__VERIFIER_", "__CPROVER_", "__ESBMC_", "nondet_", "verijury_", "reach_error", "__verijury_")


@lru_cache(maxsize=1)
def _library(text: str, others: tuple[tuple[str, tuple[str, ...]], ...], models: str, data_model: str) -> Library:
    """The scenarios of one function share it."""
    machine = MACHINES[data_model]
    return Library(File(text, models, machine), [(other, list(names)) for other, names in others], models, machine)


def survey(
    text: str,
    own_spans: Sequence[Sequence[int]],
    others: Sequence[tuple[str, Sequence[str]]],
    models: str,
    data_model: str,
    function: str,
    scenario: Sequence[Any],
    first_calls: Sequence[str],
    is_partial: bool = False,
) -> str:
    """A pickled `Survey`. Raises `Unsupported` if clang rejects the text.

    A text that `is_partial` has only what the function needs.
    """
    library = _library(text, tuple((other, tuple(names)) for other, names in others), models, data_model)
    surveyor = _Surveyor(library, [range(*span) for span in own_spans], function, Scenario(*scenario), is_partial)
    return pickle.dumps(surveyor.surveyed(first_calls)).decode("latin-1")


def bare_survey(text: str, data_model: str, function: str) -> str:
    """For code that clang rejects. Each pointer is taken to need much, so that no buffer is too short."""
    signature = signature_alone(text, function, MACHINES[data_model])
    much = Use.NEEDED | Use.DEREFERENCED | Use.READ
    result = Survey(roots=[function], is_complete=False, has_loops=True)

    def handling(type: Spelled) -> Handling:
        return Handling(much if pointed_record(type) else much | Use.INDEXED | Use.WALKED | Use.CALLED)

    result.routines[function] = Routine(function, signature, [handling(part.type) for part in signature.parts])
    for record in records_in(signature):
        result.members.update({member_key(record.size, part.name): handling(part.type) for part in record.parts})
    return pickle.dumps(result).decode("latin-1")


class _Surveyor:
    def __init__(
        self, library: Library, own_spans: list[range], function: str, scenario: Scenario, is_partial: bool
    ) -> None:
        self._is_partial = is_partial
        self._library = library
        self._own = library.own
        self._own_spans = own_spans
        self._target = function
        self._scenario = scenario
        self._survey = Survey()
        self._flows = Flows()

    def surveyed(self, first_calls: Sequence[str]) -> Survey:
        survey = self._survey
        self._choose_roots()
        if any(True for root in survey.roots for _ in records_in(self._own.catalogue.type_of(root))):
            survey.lifecycles = lifecycles(self._own, self._own_spans)
        called_here = dict.fromkeys([self._target, *survey.roots, *first_calls])
        if self._scenario.by_calls:
            called_here.update(dict.fromkeys(self._lifecycle_functions()))
        # A writer may read further variables, which have writers of their own.
        while True:
            reached = self._library.reach(called_here)
            self._flows = flows_of(self._library, reached)
            self._note_statics(reached)
            if not self._scenario.by_calls or called_here.keys() >= set(survey.writers):
                break
            called_here.update(dict.fromkeys(survey.writers))
        for name in called_here:
            survey.routines[name] = self._routine(name)
        self._note_members()
        if self._scenario.by_calls and not self._scenario.is_tame:
            self._check_objects_are_sealed()
        if any(Use.CALLED in uses for uses in self._flows.uses.values()):
            survey.addressed_shapes = {
                shape_of(self._own.catalogue.type_of(name)) for name in self._own.addressed_functions()
            }
        survey.compares_objects = self._flows.compares_objects
        survey.frees = any(Use.FREED in uses for uses in self._flows.uses.values())
        for file, name in reached:
            self._note_body(file, name)
        parameters = [part.type for root in survey.roots for part in survey.routines[root].type.parts]
        if any(static.holds_pointers for static in survey.statics) or any(map(may_lead_to_pointers, parameters)):
            survey.overwrites_given_pointers = any(overwrites_pointers(file, name) for file, name in reached)
        return survey

    def _choose_roots(self) -> None:
        survey, own, target = self._survey, self._own, self._target
        survey.has_callers = own.catalogue.is_static(target) if self._is_partial else not own.is_public(target)
        if sum(sort_of(part.type) is Sort.POINTER for part in own.catalogue.type_of(target).parts):
            calls = [(own.function(caller), call) for caller, call in own.calls_of(target) if caller != target]
            survey.has_unusual_calls = any(
                is_unusual(
                    call, caller, own.named_in(target)[1], self._is_used_by_the_target, with_nulls=survey.has_callers
                )
                for caller, call in calls
            )
        survey.size_of_its_callers = own.size_around(target) if survey.has_callers else 0
        roots = [target]
        for level in range(self._scenario.callers):
            is_replaced = {root: not own.is_public(root) or (level == 0 and survey.has_unusual_calls) for root in roots}
            callers = [caller for root in roots if is_replaced[root] for caller in own.callers(root)]
            staying = [root for root in roots if own.is_public(root)]
            if set(roots) == {*staying, *callers}:
                break
            roots = list(dict.fromkeys([*staying, *callers]))
        survey.has_further_callers = not all(map(own.is_public, roots))
        if self._scenario.is_tame:
            roots = list(filter(own.is_public, roots)) or own.public_callers([target])
        survey.is_complete = 0 < len(roots) <= _MOST_ROOTS
        survey.roots = roots[:_MOST_ROOTS] or [target]

    def _is_used_by_the_target(self, access: tree.Member) -> bool:
        parts_of_it = (part for file, name in self._library.reach([self._target]) for part in file.parts(name))
        return any(isinstance(part, tree.Member) and part.field.name == access.field.name for part in parts_of_it)

    def _lifecycle_functions(self) -> list[str]:
        """Those that make and change the roots' arguments, and those that make the arguments of these."""
        catalogue, survey = self._own.catalogue, self._survey

        def lifecycles_of(names: Sequence[str]) -> list[str]:
            records = [pointed_record(part.type) for name in names for part in catalogue.type_of(name).parts]
            return [key for record in records if record and (key := key_of(record)) in survey.lifecycles]

        def is_callable(name: str) -> bool:
            return name in catalogue.definitions and not catalogue.is_static(name)

        names: list[str] = []
        main_types = lifecycles_of(survey.roots)
        for key, lifecycle in survey.lifecycles.items():
            callable_operations = list(filter(is_callable, lifecycle.operations))
            if self._scenario.is_tame:
                callable_operations = [name for name in callable_operations if not self._ends_its_object(name)]
            if key in main_types:
                survey.is_complete &= len(callable_operations) <= _MOST_OPERATIONS
                survey.is_complete &= all(
                    is_callable(name) or catalogue.is_static(name) for name in lifecycle.constructors
                )
            lifecycle.constructors = list(filter(is_callable, lifecycle.constructors))
            lifecycle.operations = callable_operations[:_MOST_OPERATIONS] if key in main_types else []
            names += lifecycle.operations
        pending = lifecycles_of([*survey.roots, *names])
        for key in pending:
            constructors = survey.lifecycles[key].constructors
            names += constructors
            pending += [other for other in lifecycles_of(constructors) if other not in pending]
        return names

    def _ends_its_object(self, name: str) -> bool:
        if has_word(name, STOPPING) or not has_word(name, ENDING):
            return has_word(name, STOPPING)
        return any(Use.FREED in uses for uses in flows_of(self._library, self._library.reach([name])).uses.values())

    def _check_objects_are_sealed(self) -> None:
        survey = self._survey
        for record in {pointed_record(part.type) for root in survey.roots for part in survey.routines[root].type.parts}:
            if record and (lifecycle := survey.lifecycles.get(key_of(record))) and not lifecycle.is_transparent:
                # A function that frees the object is no step, so it must be one after which no caller goes on.
                freeing = [
                    name
                    for name in lifecycle.operations
                    if any(Use.FREED in own.uses for own in survey.routines[name].parameters)
                ]
                steps = [
                    name
                    for name in lifecycle.operations
                    if name not in freeing
                    or has_word(name, ENDING)
                    or pointed_record(inner(survey.routines[name].type)) is record
                ]
                survey.is_complete &= is_sealed(record, [*lifecycle.constructors, *steps], self._library)

    def _note_statics(self, reached: Sequence[tuple[File, str]]) -> None:
        survey = self._survey
        variables = {variable: file for file, name in reached for variable in file.named_in(name)[1]}
        statics: dict[tuple[str, bool], Static] = {}
        writers: list[str] = []
        for variable, file in variables.items():
            of_its_address = self._flows.uses_of(Node(Kind.OBJECT, variable.name))
            if not variable.is_const and of_its_address & (Use.WRITTEN | Use.KEPT):
                survey.writes_statics = True
                survey.writes_static_pointers |= types.holds_pointers(variable.type)
            is_read = Use.NEEDED in self._flows.uses.get(Node(Kind.STATIC, variable.name), Use.NONE)
            if not is_read or (variable.storage is tree.Storage.EXTERNAL and c_library.in_c_library(variable.name)):
                continue
            exposure, own_writers = changes_of(variable, file, self._library)
            if self._is_partial and exposure is not Exposure.UNDEFINED and not variable.is_const:
                exposure = Exposure.OPEN
            if exposure is Exposure.UNDEFINED and variable.name in self._library.variables:
                exposure = None if variable.is_const else Exposure.OPEN
            if exposure is not None:
                static = self._static(
                    variable, file, exposure if file is self._own else _elsewhere(exposure), bool(own_writers)
                )
                statics[static.name, static.type is None] = static
                writers += own_writers if file is self._own else []
        survey.statics = list(statics.values())
        if self._scenario.by_calls or any(static.exposure is Exposure.CLOSED for static in survey.statics):
            survey.writers = self._own.public_callers(writers)
        if self._scenario.by_calls:
            survey.is_complete &= len(survey.writers) <= _MOST_OPERATIONS
            del survey.writers[_MOST_OPERATIONS:]

    def _static(self, variable: Variable, file: File, exposure: Exposure, has_writers: bool) -> Static:
        type = None
        if file is self._own and file.catalogue.is_at_file_scope(variable.name, variable.at):
            type = file.catalogue.type_of(variable.name)
        handling = self._handling(Node(Kind.STATIC, variable.name))
        is_zero = variable.value is None or build.value_of(uncast(variable.value)) == 0
        initial = list(parts(variable.value)) if variable.value else []
        has_an_address = any(isinstance(part, tree.Name) and not part.variable.is_const for part in initial)
        return Static(
            variable.name,
            type,
            exposure,
            handling,
            types.holds_pointers(variable.type),
            is_zero,
            has_writers,
            has_an_address,
        )

    def _routine(self, name: str) -> Routine:
        function = self._own.function(name)
        signature = self._own.catalogue.type_of(name)
        nodes = {part.name: parameter(name, index) for index, part in enumerate(signature.parts)}
        handlings = [self._handling(parameter(name, index), nodes) for index in range(len(signature.parts))]
        return Routine(
            name, signature, handlings, self._own.is_public(name), leading_assertions(function), success_of(function)
        )

    def _handling(self, node: Node, neighbours: dict[str, Node] | None = None, depth: int = 0) -> Handling:
        flows = self._flows
        reach = flows.reach(node)
        casts = dict.fromkeys(target for later in reach for target in flows.casts.get(later, ()))
        handling = Handling(flows.uses_of(node), [self._spelled(target) for target in casts])
        sides = [
            other for pair in flows.comparisons for side, other in (pair, pair[::-1]) if not side.isdisjoint(reach)
        ]
        for name, neighbour in (neighbours if neighbours and sides else {}).items():
            others = {*flows.reach(neighbour), *flows.reach(pointee(neighbour))}
            if neighbour != node and any(not others.isdisjoint(side) for side in sides):
                handling.compared_with.add(name)
        pointees = [target for later in reach if (target := pointee(later)) in flows.uses or target in flows.edges]
        if pointees and depth < 2:
            flows.edges[pointee(node)].update(pointees)
            handling.pointee = self._handling(pointee(node), depth=depth + 1)
        return handling

    def _spelled(self, type: types.Type) -> Spelled | None:
        if isinstance(type, types.Record) and type.fields:
            wanted = record_key(type.size, (field.name for field in type.fields))
            records = self._own.catalogue.records(type.size)
            return next((record for record in records if key_of(bare(record)) == wanted), None)
        if isinstance(type, types.Integer) and type.bits in _INTEGERS:
            name = _INTEGERS[type.bits]
            number = Spelled(Sort.INTEGER, name if type.is_signed else f"unsigned {name}", type.bits // 8)
            number.is_signed = type.is_signed
            return number
        if isinstance(type, types.Float):
            return Spelled(Sort.FLOAT, "float" if type.bits == 32 else "double", type.bits // 8)
        return None

    def _note_members(self) -> None:
        survey = self._survey
        keys = [str(node.key) for node in self._flows.uses if node.kind is Kind.MEMBER]
        for key in keys:
            size = key.partition(".")[0]
            neighbours = {
                other.partition(".")[2]: Node(Kind.MEMBER, other) for other in keys if other.startswith(f"{size}.")
            }
            survey.members[key] = self._handling(Node(Kind.MEMBER, key), neighbours)
        if not self._scenario.is_tame:
            self._note_pointer_members()

    def _note_pointer_members(self) -> None:
        survey = self._survey
        for record in dict.fromkeys(
            record for root in survey.roots for record in records_in(survey.routines[root].type)
        ):
            lifecycle = survey.lifecycles.get(key_of(record))
            for part in record.parts:
                key = member_key(record.size, part.name)
                is_followed = key in survey.members and survey.members[key].uses & (FOLLOWED | Use.CALLED)
                if sort_of(part.type) is Sort.POINTER and is_followed:
                    note_pointer_member(key, record, lifecycle, self._library, survey)
                elif key in survey.members and Use.READ_AS_STRING in survey.members[key].uses:
                    note_array_member(key, self._library, survey)

    def _note_body(self, file: File, name: str) -> None:
        survey = self._survey
        function = file.function(name)
        arrays = [part.type for part in file.parts(name) if isinstance(part, tree.Name | tree.Member)]
        for statement in all_statements(function.code):
            match statement:
                case tree.Declare(_, variable):
                    arrays.append(variable.type)
                case tree.Loop(condition=tree.Binary(_, "<", _, tree.Constant(_, int(count))), step=step) if step:
                    survey.loop_counts.add(count)
            is_once = (
                isinstance(statement, tree.Loop)
                and isinstance(statement.condition, tree.Constant)
                and not statement.condition.value
            )
            survey.has_loops |= isinstance(statement, tree.Loop | tree.Goto) and not is_once
        survey.array_lengths.update(
            type.length for type in arrays if isinstance(type, types.Array) and isinstance(type.length, int)
        )
        survey.casts_numbers_to_pointers |= any(map(_is_a_number_as_a_pointer, file.parts(name)))
        for call in file.parts(name):
            if isinstance(call, tree.Call) and not ((callee := called(call)) and not self._is_missing(callee.name)):
                survey.hands_arrays |= any(map(_may_be_an_array, call.arguments))
            if isinstance(call, tree.Call) and (callee := called(call)):
                survey.has_loops |= callee is function or c_library.base_name(callee.name).startswith(("mem", "str"))
                if self._is_missing(callee.name):
                    self._note_missing(callee.name, call, may_not_return=callee.name in ends_a_branch(function))
        for callee_name in file.named_in(name)[0]:
            if self._is_missing(callee_name) and file.function(callee_name).is_addressed:
                self._note_missing(callee_name, None, may_not_return=False)

    def _is_missing(self, name: str) -> bool:
        """A function of the C library is never stubbed, as it does what it does, whatever a user assumes."""
        if name in self._library.defined or not self._own.catalogue.is_function(name) or name in ASSERTING:
            return False
        return not (name.startswith(_CONVENTIONS) or c_library.is_builtin(name) or c_library.in_c_library(name))

    def _note_missing(self, name: str, call: tree.Call | None, *, may_not_return: bool) -> None:
        catalogue = self._own.catalogue
        missing = Missing(catalogue.type_of(name), catalogue.never_returns(name), False, False)
        missing = self._survey.missing.setdefault(name, missing)
        missing.may_not_return |= may_not_return
        missing.is_given_pointers |= call is None or any(map(_may_lead_to_an_object, call.arguments))


_INTEGERS = {16: "short", 32: "int", 64: "long long"}


def _elsewhere(exposure: Exposure) -> Exposure:
    """The harness cannot call the writers in another file."""
    return Exposure.OPEN if exposure is Exposure.CLOSED else exposure


def _is_a_number_as_a_pointer(part: tree.Expr) -> bool:
    match part:
        case tree.Cast(types.Pointer(), number) if isinstance(number.type, types.Integer):
            is_an_address = any(
                isinstance(own, tree.Cast) and isinstance(own.operand.type, types.Pointer) for own in parts(number)
            )
            return not is_an_address and any(isinstance(own, tree.Name) for own in parts(number))
    return False


def _may_be_an_array(argument: tree.Expr) -> bool:
    is_to_numbers = isinstance(argument.type, types.Pointer) and isinstance(
        argument.type.target, types.Integer | types.Float
    )
    match uncast(argument):
        case tree.Address(_, tree.Name() | tree.Member()) | tree.Constant():
            return False
    return is_to_numbers and not types.is_byte(types.target_of(argument.type))


def _may_lead_to_an_object(argument: tree.Expr) -> bool:
    match uncast(argument):
        case tree.Constant() | tree.Decay(_, tree.String()):
            return False
    return types.holds_pointers(argument.type) or types.holds_pointers(uncast(argument).type)
