"""The conditions that symbolic execution has found, as the options that state them."""

from collections.abc import Iterator, Sequence

from verijury.c.harness.record import Choice
from verijury.c.symbolic.protocol import Condition, Role
from verijury.core.evidence import Demand


def demands_for(conditions: Sequence[Condition], choices: Sequence[Choice]) -> Iterator[Demand]:
    """Of several bounds on one length, the last was needed on top of the others, so it is the longest."""
    lengths: dict[str, str] = {}
    of_stubs: dict[str, list[str]] = {}
    for condition in conditions:
        subject = choices[condition.subject]
        other = "" if condition.other is None else choices[condition.other].text
        if subject.role is Role.LENGTH:
            length = _sum(condition, other)
            earlier = lengths.get(subject.text)
            lengths[subject.text] = f"({earlier}) > ({length}) ? ({earlier}) : ({length})" if earlier else length
        elif subject.group:
            of_stubs.setdefault(subject.group, []).append(_as_c(condition, subject, other))
        else:
            yield Demand("assume", _as_c(condition, subject, other))
    yield from (Demand("length", f"{path}={length}") for path, length in lengths.items())
    yield from (Demand("stub", f"{name}: {' && '.join(own)}") for name, own in of_stubs.items())


def _as_c(condition: Condition, subject: Choice, other: str) -> str:
    if subject.role is Role.RETURNS:
        return "0"
    if subject.role is Role.NULL:
        text = f"{subject.text} != 0 || {other} == 0" if other else f"{subject.text} != 0"
        return f"({text})" if other and subject.group else text
    if condition.operator == "%":
        return f"{subject.text} % {condition.constant} == 0"
    return f"{subject.text} {condition.operator} {_sum(condition, other)}"


def _sum(condition: Condition, other: str) -> str:
    if not other:
        return _literal(condition.constant)
    multiple = other if condition.factor == 1 else f"{condition.factor} * {other}"
    return f"{multiple} + {condition.constant}" if condition.constant else multiple


def _literal(number: int) -> str:
    if number == -(1 << 63):
        return f"({number + 1} - 1)"
    return f"{number}u" if number >= 1 << 63 else str(number)
