"""Probes for a contradiction in what a program takes for granted: axioms, and the contracts of bodyless functions.

Consistency cannot be decided. A probe fails only if the back end derives `false` at once.
"""

from verijury.contracts.viper.outline import Member, Outline
from verijury.contracts.viper.probes import formals
from verijury.contracts.viper.words import names_of

#: The line of a probe at which `false` must not follow.
_REFUTATION = "refute false"


def with_axioms(outline: Outline) -> list[Member]:
    return [domain for domain in outline.of_kind("Domain") if "axiom" in names_of(domain.text)]


def assumed_functions(outline: Outline) -> list[Member]:
    """Those that have a postcondition and no body, and that the program uses."""
    used = set().union(*outline.mentions.values())
    return [
        function
        for function in outline.of_kind("Function")
        if function.body is None and function.ensures and function.name in used
    ]


def axiom_probe(outline: Outline) -> str:
    """It applies each function of a domain without type variables once, so that the axioms on it are triggered."""
    statements = []
    domains = [domain for domain in outline.of_kind("Domain") if not domain.type_variables]
    functions = [function for domain in domains for function in domain.functions]
    for nth, function in enumerate(functions):
        arguments = {f"argument${nth}${position}": type_ for position, (_, type_) in enumerate(function.parameters)}
        statements += [f"var {name}: {type_}" for name, type_ in arguments.items()]
        statements.append(f"var value${nth}: {function.type} := {function.name}({', '.join(arguments)})")
    return "\n".join(["method axioms$() {", *statements, _REFUTATION, "}"])


def function_probes(function: Member, tag: str) -> tuple[str, str]:
    """The first passes if the precondition may be met, and the second if the postcondition then may."""
    head = f"({formals(function.parameters)})" + "".join(f"\n  requires {clause}" for clause in function.requires)
    call = f"{function.name}({', '.join(name for name, _ in function.parameters)})"
    return (
        f"method before${tag}{head}\n{{\n{_REFUTATION}\n}}",
        f"method after${tag}{head}\n{{\nvar value$: {function.type} := {call}\n{_REFUTATION}\n}}",
    )
