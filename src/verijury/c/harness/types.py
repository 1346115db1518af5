"""Questions about types as they are spelled, and their declarations in C."""

from collections.abc import Iterator

from verijury.c.frontend.declared import Sort, Spelled

NUMBERS = (Sort.BOOL, Sort.INTEGER, Sort.FLOAT)
RECORDS = (Sort.STRUCT, Sort.UNION)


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
            parameters = [declared(part.type, f"p{number}", exactly=True) for number, part in enumerate(type.parts)]
            if parameters and type.is_variadic:
                parameters.append("...")
            return declared(result, f"{name}({', '.join(parameters) or 'void'})", exactly=True)
        case Spelled(Sort.TYPEDEF, inner=Spelled() as named) if is_constant(type) and not exactly:
            return declared(named, name)
        case Spelled(Sort.ENUM, "", inner=Spelled() as integer):
            return declared(integer, name)
    keyword = type.sort if type.sort in (*RECORDS, Sort.ENUM) else ""
    return " ".join(filter(None, (keyword, type.name, name)))


def _unqualified(type: Spelled) -> Spelled:
    while type.sort is Sort.QUALIFIER:
        assert type.inner
        type = type.inner
    return type
