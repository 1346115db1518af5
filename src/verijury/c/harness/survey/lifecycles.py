"""The types that a library makes itself, and what its functions do to the pointers in them."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from verijury.c.frontend import tree, types
from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.frontend.tree import Expr, Unsupported
from verijury.c.frontend.walk import called, operands, parts, uncast
from verijury.c.harness.survey.contracts import effect_on_argument
from verijury.c.harness.survey.files import File, Library
from verijury.c.harness.survey.flows import Flows, Kind, Node, member, parameter
from verijury.c.harness.survey.ownership import has_no_block, is_to_a_struct, leaves_unset, returns_with_it_freed
from verijury.c.harness.survey.records import Lifecycle, Survey, Use, member_key, record_key
from verijury.c.harness.survey.statics import flows_of
from verijury.c.harness.types import RECORDS, bare, inner, is_constant, key_of, pointed_record, sort_of
from verijury.c.harness.words import ENDING, MAKING, RESETTING, has_word, words_of


def lifecycles(file: File, own_spans: list[range]) -> dict[str, Lifecycle]:
    """`own_spans` are the parts of the text that come from the source file, and not from a header."""
    found: dict[str, Lifecycle] = {}
    records: dict[str, Spelled] = {}
    signatures = dict(_public_signatures(file))
    for name, signature in signatures.items():
        if record := made_by(name, signature, MAKING):
            records[key_of(record)] = record
            found.setdefault(key_of(record), Lifecycle()).constructors.append(name)
    made = set(found)
    for name, signature in signatures.items():
        if (record := made_by(name, signature, RESETTING)) and key_of(record) not in made:
            records[key_of(record)] = record
            found.setdefault(key_of(record), Lifecycle()).constructors.append(name)
    for name, signature in signatures.items():
        for part in signature.parts:
            record = pointed_record(part.type)
            lifecycle = found.get(key_of(record)) if record else None
            may_change_it = bool(record) and (
                not is_constant(inner(part.type)) or pointed_record(inner(signature)) is record
            )
            if lifecycle and may_change_it and name not in lifecycle.operations:
                lifecycle.operations.append(name)
    for key, record in records.items():
        found[key].is_transparent = not any(record.at in span for span in own_spans)
    # What lies within such an object, or behind a pointer in it that is not to a constant, is the library's too.
    pending = list(records.values())
    while pending:
        for record in _parts_of(pending.pop()):
            if key_of(record) not in found:
                found[key_of(record)] = Lifecycle()
                pending.append(record)
    return found


def _public_signatures(file: File) -> Iterator[tuple[str, Spelled]]:
    catalogue = file.catalogue
    for name in catalogue.functions:
        is_the_librarys = name in catalogue.definitions or has_word(name, MAKING)
        # A static constructor still shows that no caller fills the struct in by hand.
        if is_the_librarys and (not catalogue.is_static(name) or has_word(name, MAKING)):
            with suppress(Unsupported):
                yield name, catalogue.type_of(name)


def made_by(name: str, signature: Spelled, words: frozenset[str]) -> Spelled | None:
    """The struct that the function makes: as its result, through a pointer to a pointer, or in place."""
    result = inner(signature)
    given = [record for part in signature.parts if (record := pointed_record(part.type))]
    is_making = has_word(name, words) and not has_word(name, ENDING)
    made = pointed_record(result) or (bare(result) if sort_of(result) in RECORDS and is_making else None)
    if made and made not in given:
        return made
    if not is_making:
        return None
    for part in signature.parts:
        is_an_output = sort_of(part.type) is Sort.POINTER and not is_constant(inner(part.type))
        if is_an_output and (record := pointed_record(inner(part.type)) or pointed_record(part.type)):
            return record
    return None


def _parts_of(record: Spelled) -> Iterator[Spelled]:
    for part in record.parts:
        type = part.type
        while sort_of(type) is Sort.ARRAY or (sort_of(type) is Sort.POINTER and not is_constant(inner(type))):
            type = inner(type)
        if sort_of(type) in RECORDS and bare(type).size is not None:
            yield bare(type)


def is_sealed(record: Spelled, called: Collection[str], library: Library) -> bool:
    """Whether only the `called` functions can change an object of this type, so that they give all its states.

    Another function may come to one through a `void *` or a static variable. A caller may be given a pointer into one.
    """
    file = library.own
    members = {Node(Kind.MEMBER, member_key(record.size, part.name)) for part in record.parts}
    functions = [name for name in file.catalogue.definitions if file.catalogue.is_function(name)]
    flows = flows_of(library, [(file, name) for name in functions])
    pointers_into_it = [Node(Kind.ADDRESS, node) for node in members]
    pointers_into_it += [
        Node(Kind.MEMBER, member_key(record.size, part.name))
        for part in record.parts
        if sort_of(part.type) is Sort.ARRAY
    ]
    for node in (later for pointer in pointers_into_it for later in flows.reach(pointer) if later.kind is Kind.RESULT):
        result = inner(file.catalogue.type_of(str(node.key)))
        if file.is_public(str(node.key)) and not (sort_of(result) is Sort.POINTER and is_constant(inner(result))):
            return False
    if any(
        _is_the_record(variable.type, key_of(record))
        for name in functions
        for variable in file.named_in(name)[1]
        if variable.value
    ):
        return False
    changing = [name for name in functions if _may_change(members, key_of(record), file, name, flows)]
    return set(file.public_callers(changing)) <= set(called)


def _may_change(members: set[Node], key: str, file: File, function: str, flows: Flows) -> bool:
    for part in file.parts(function):
        if isinstance(part, tree.Braces) and _is_the_record(part.type, key):
            return True
        if isinstance(part, tree.Assignment | tree.Update):
            steps = [step for step in parts(part.target) if isinstance(step, tree.Member)]
            if any(member(step) in members for step in steps) or _is_the_record(part.target.type, key):
                return True
        elif isinstance(part, tree.Call) and not (
            (callee := called(part)) and callee.name in file.catalogue.definitions
        ):
            name = callee.name if callee else ""
            for index, argument in enumerate(part.arguments):
                effect = effect_on_argument(name, index, part, file.importer.unit.machine)
                is_of_it = any(_is_of_the_record(inner_part, members, key) for inner_part in parts(argument))
                if is_of_it and isinstance(argument.type, types.Pointer) and effect & (Use.WRITTEN | Use.FREED):
                    return True
        elif isinstance(part, tree.Address | tree.Decay) and isinstance(place := operands(part)[0], tree.Member):
            node = member(place)
            if node in members and Use.WRITTEN in flows.uses_of(
                node if isinstance(part, tree.Decay) else Node(Kind.ADDRESS, node)
            ):
                return True
    return False


def _is_of_the_record(expression: Expr, members: set[Node], key: str) -> bool:
    if isinstance(expression, tree.Member) and member(expression) in members:
        return True
    return isinstance(expression.type, types.Pointer) and _is_the_record(expression.type.target, key)


def _is_the_record(type: types.Type, key: str) -> bool:
    return isinstance(type, types.Record) and record_key(type.size, (field.name for field in type.members)) == key


def note_array_member(key: str, library: Library, survey: Survey) -> None:
    users = [(library.own, name) for name in library.own.functions_mentioning(key.partition(".")[2])]
    if Use.WRITTEN in flows_of(library, users).uses_of(Node(Kind.MEMBER, key)):
        survey.written_members.add(key)


def note_pointer_member(
    key: str, record: Spelled, lifecycle: Lifecycle | None, library: Library, survey: Survey
) -> None:
    """From all functions of the file that have the member's name."""
    file, node = library.own, Node(Kind.MEMBER, key)
    users = file.functions_mentioning(key.partition(".")[2])
    setters = set()
    is_steady = True
    for name in users:
        flows = flows_of(library, [(file, name)])
        uses = flows.uses_of(node)
        values = list(_values_of(node, file, name))
        is_changed_otherwise = any(_changes(part, node) for part in file.parts(name))
        always = [
            statement.expression for statement in file.function(name).code if isinstance(statement, tree.Evaluate)
        ]
        if any(isinstance(part, tree.Assignment) and part.value in values for part in always):
            setters.add(name)
        if any(isinstance(uncast(value), tree.Constant) for value in values) and not has_word(name, ENDING):
            survey.cleared_members.add(key)
        if is_changed_otherwise or any(
            isinstance(uncast(value), tree.Binary | tree.Name) for value in values if not _is_given(value, file, name)
        ):
            survey.stepped_members.add(key)
        stays_freed = Use.FREED in uses and (not values or returns_with_it_freed(node, file, name))
        if stays_freed and not _is_a_destructor(name, file, flows):
            survey.dangling_members.add(key)
        if Use.FREED in survey.members[key].uses and any(map(has_no_block, values)):
            survey.dangling_members.add(key)
        is_steady &= not is_changed_otherwise and not uses & (Use.NULL_TESTED | Use.FREED)
        is_steady &= all(_is_given(value, file, name) for value in values)
    if lifecycle is None:
        return
    defined = [name for name in lifecycle.constructors if name in file.catalogue.definitions]
    if any(leaves_unset(maker, setters, library) for maker in defined):
        survey.dangling_members.add(key)
    others = [name for name in lifecycle.operations if name in file.catalogue.definitions and name not in defined]
    is_steady = is_steady and not any(
        _writes_a_whole_one(key_of(record), file, name) for name in others if not has_word(name, ENDING)
    )
    if is_steady and defined and all(setters & {name for _, name in library.reach([maker])} for maker in defined):
        survey.steady_members.add(key)


def _writes_a_whole_one(key: str, file: File, function: str) -> bool:
    for part in file.parts(function):
        if isinstance(part, tree.Assignment) and _is_the_record(part.target.type, key):
            return True
        if isinstance(part, tree.Call) and (callee := called(part)) and part.arguments:
            first = uncast(part.arguments[0]).type
            is_filling = Use.WRITTEN in effect_on_argument(callee.name, 0, part, file.importer.unit.machine)
            if is_filling and isinstance(first, types.Pointer) and _is_the_record(first.target, key):
                return True
    return False


def _is_a_destructor(name: str, file: File, flows: Flows) -> bool:
    """It frees a struct that it is given, or has a name that ends with the end of one, as `parser_close` does."""
    frees_a_struct = any(
        Use.FREED in flows.uses_of(parameter(name, index))
        for index, variable in enumerate(file.function(name).parameters)
        if is_to_a_struct(variable.type)
    )
    return frees_a_struct or has_word("".join(words_of(name)[-1:]), ENDING)


def _values_of(node: Node, file: File, function: str) -> Iterator[Expr]:
    for part in file.parts(function):
        if isinstance(part, tree.Assignment) and isinstance(part.target, tree.Member) and member(part.target) == node:
            yield part.value


def _changes(part: Expr, node: Node) -> bool:
    match part:
        case tree.Update(_, tree.Member() as target) | tree.Address(_, tree.Member() as target):
            return member(target) == node
    return False


def _is_given(value: Expr, file: File, function: str) -> bool:
    """A function, a static variable's address, or the caller's own pointer, which is valid by convention."""
    match uncast(value):
        case tree.Name(_, variable):
            return variable in file.function(function).parameters
        case tree.Address(_, tree.Name(_, variable)) | tree.Decay(_, tree.Name(_, variable)):
            return variable.storage is tree.Storage.STATIC
        case tree.FunctionAddress() | tree.Decay(_, tree.String()):
            return True
    return False
