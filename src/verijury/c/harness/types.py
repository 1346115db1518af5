"""Questions about types as they are spelled, and their declarations in C."""

from collections.abc import Iterator

from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.harness.survey.records import record_key

NUMBERS = (Sort.BOOL, Sort.INTEGER, Sort.FLOAT)
RECORDS = (Sort.STRUCT, Sort.UNION)
#: The tag of `FILE` in glibc.
FILE = "_IO_FILE"


def inner(type: Spelled) -> Spelled:
    """What a pointer points to, an array holds or a function returns, or the integer type of an enumeration."""
    outer = bare(type)
    assert outer.inner, f"a type of the sort {outer.sort} is made of no other"
    return outer.inner


def layers(type: Spelled) -> Iterator[Spelled]:
    """The qualifiers and typedefs of a type, and then the type without them."""
    yield type
    while type.sort in (Sort.QUALIFIER, Sort.TYPEDEF):
        assert type.inner
        type = type.inner
        yield type


def bare(type: Spelled) -> Spelled:
    """The type without its qualifiers and typedefs."""
    return list(layers(type))[-1]


def sort_of(type: Spelled) -> Sort:
    return bare(type).sort


def is_constant(type: Spelled) -> bool:
    return any(layer.sort is Sort.QUALIFIER and layer.name == "const" for layer in layers(type))


def is_volatile(type: Spelled) -> bool:
    """Also if one of its members is. An array of volatile elements is data, on which no loop waits."""
    is_qualified = any(layer.sort is Sort.QUALIFIER and layer.name == "volatile" for layer in layers(type))
    return is_qualified or (sort_of(type) in RECORDS and any(is_volatile(part.type) for part in bare(type).parts))


def is_integer(type: Spelled) -> bool:
    return sort_of(type) is Sort.INTEGER


def is_character(type: Spelled) -> bool:
    """Plain `char`, which is what text is made of."""
    return is_integer(type) and bare(type).name == "char"


def declared(type: Spelled, name: str = "", *, exactly: bool = False) -> str:
    """A declaration of the name. Unless `exactly`, it has no qualifiers, so that the harness can write to it."""
    match type:
        case Spelled(Sort.QUALIFIER, inner=Spelled() as qualified):
            return declared(qualified, f"{type.name} {name}" if exactly else name, exactly=exactly)
        case Spelled(Sort.POINTER, inner=Spelled() as target):
            needs_parentheses = _unqualified(target).sort in (Sort.ARRAY, Sort.FUNCTION)
            return declared(target, f"(*{name})" if needs_parentheses else f"*{name}", exactly=exactly)
        case Spelled(Sort.ARRAY, inner=Spelled() as element):
            return declared(element, f"{name}[{type.count or ''}]", exactly=exactly)
        case Spelled(Sort.FUNCTION, inner=Spelled() as result):
            parameters = [
                declared(part.type, parameter_name(type, index), exactly=True) for index, part in enumerate(type.parts)
            ]
            if parameters and type.is_variadic:
                parameters.append("...")
            return declared(result, f"{name}({', '.join(parameters) or 'void'})", exactly=True)
        case Spelled(Sort.TYPEDEF, inner=Spelled() as named) if is_constant(type) and not exactly:
            return declared(named, name)
        case Spelled(Sort.ENUM, "", inner=Spelled() as integer):
            return declared(integer, name)
    keyword = type.sort if type.sort in (*RECORDS, Sort.ENUM) else ""
    return " ".join(filter(None, (keyword, type.name, name)))


def parameter_name(function: Spelled, index: int) -> str:
    """A prototype may leave the name out, and so may a definition in C23."""
    return function.parts[index].name or f"argument_{index + 1}"


def _unqualified(type: Spelled) -> Spelled:
    while type.sort is Sort.QUALIFIER:
        assert type.inner
        type = type.inner
    return type


def pointed_record(type: Spelled) -> Spelled | None:
    """The complete struct or union to which it points."""
    if sort_of(type) is not Sort.POINTER or sort_of(inner(type)) not in RECORDS:
        return None
    record = bare(inner(type))
    return None if is_opaque(record) else record


def is_opaque(type: Spelled) -> bool:
    """Only the C library may make a `FILE` or a `va_list`, although its headers show their members."""
    return type.sort in (*RECORDS, Sort.ENUM) and (type.size is None or type.name in (FILE, "__va_list_tag"))


def key_of(record: Spelled) -> str:
    return record_key(record.size, (part.name for part in record.parts))


def records_in(type: Spelled) -> list[Spelled]:
    """The structs and unions that it is made of or leads to. Those in the type of a callback do not count."""
    found: dict[Spelled, None] = {}
    pending = [part.type for part in type.parts] if type.sort is Sort.FUNCTION else [type]
    while pending:
        current = bare(pending.pop())
        if current.sort in (Sort.POINTER, Sort.ARRAY):
            pending.append(inner(current))
        elif current.sort in RECORDS and current not in found and not is_opaque(current):
            found[current] = None
            pending += [part.type for part in current.parts]
    return list(found)


def is_open_array(type: Spelled) -> bool:
    return sort_of(type) is Sort.ARRAY and not bare(type).count


def is_byte(type: Spelled) -> bool:
    return sort_of(type) is Sort.VOID or (is_integer(type) and bare(type).size == 1)


def has_pointers(type: Spelled) -> bool:
    if sort_of(type) is Sort.ARRAY:
        return has_pointers(inner(type))
    return sort_of(type) is Sort.POINTER or any(has_pointers(member.type) for member in bare(type).parts)


def may_lead_to_pointers(type: Spelled) -> bool:
    """Whether an argument of this type holds pointers, or points to what does or is untyped."""
    if sort_of(type) is not Sort.POINTER:
        return has_pointers(type)
    return has_pointers(inner(type)) or sort_of(inner(type)) is Sort.VOID


def is_plain(type: Spelled) -> bool:
    """Whether any bytes are a value that a harness may give it."""
    if sort_of(type) is Sort.ARRAY:
        return is_plain(inner(type))
    if sort_of(type) in RECORDS:
        return all(is_plain(member.type) for member in bare(type).parts)
    return sort_of(type) in (Sort.INTEGER, Sort.FLOAT, Sort.OTHER)


def shape_of(function: Spelled) -> tuple[Sort, ...]:
    """The sorts of its result and its parameters. A pointer to one function may be cast to any other of this shape."""
    return tuple(sort_of(type) for type in (inner(function), *(part.type for part in function.parts)))
