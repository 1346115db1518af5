"""Small programs that ask a back end about a program that it has proved.

Each probe is a few declarations, and it passes if none of them has an error. Many are verified in one run.
"""

from collections.abc import Iterable, Mapping, Sequence

from verijury.contracts.viper.outline import Member, Outline, Variables
from verijury.contracts.viper.words import names_of


def formals(variables: Variables) -> str:
    return ", ".join(f"{name}: {type_}" for name, type_ in variables)


def function_text(
    name: str, parameters: Variables, type_: str, requires: Iterable[str], ensures: Iterable[str], body: str | None
) -> str:
    lines = [f"function {name}({formals(parameters)}): {type_}"]
    lines += [f"  requires {clause}" for clause in requires]
    lines += [f"  ensures {clause}" for clause in ensures]
    if body is not None:
        lines.append(f"{{ {body} }}")
    return "\n".join(lines)


def plain_postconditions(function: Member, outline: Outline) -> list[str]:
    """Those without a recursive call, which Viper takes only beside `decreases`."""
    groups = ({member.name for member in group} for group in outline.recursive_groups)
    recursive = next((names for names in groups if function.name in names), set())
    return [clause for clause in function.ensures if not names_of(clause) & recursive]


def background(outline: Outline, probes: Sequence[str], changed: Mapping[str, str] = {}) -> str:
    """The declarations that the probes need. `changed` has other texts for some domains and predicates."""
    parts = [changed.get(member.name, member.text) for member in outline.of_kind("Domain", "Adt", "Field")]
    for member in outline.needed_by("\n".join([*parts, *probes])):
        if member.kind == "Function":
            ensures = plain_postconditions(member, outline)
            parts.append(
                function_text(member.name, member.parameters, member.type, member.requires, ensures, member.body)
            )
        else:
            parts.append(changed.get(member.name, member.text))
    return "\n".join(parts)
