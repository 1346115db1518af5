"""The conditions of the language. They name artifacts, and are evaluated only when a composition runs."""

from collections.abc import Mapping, Sequence

from verijury.compose.answer import Answer
from verijury.compose.conditions import Condition
from verijury.compose.cvt.arguments import Arguments, BuiltIn, WrongArgument
from verijury.compose.cvt.values import VERDICT_CLASSES, VerdictClass, is_instance


def equality(left: str, right: str) -> Condition:
    """Each side names an artifact, or else a verdict such as `TRUE`."""
    classes = [VERDICT_CLASSES[side] for side in (left, right) if side in VERDICT_CLASSES]
    if not classes:
        return Condition(lambda artifacts: artifacts[left] == artifacts[right], {left: object, right: object})
    is_verdict_first = right not in VERDICT_CLASSES
    return _in_classes(right if is_verdict_first else left, classes)


def _in_classes(port: str, classes: Sequence[VerdictClass]) -> Condition:
    return Condition(lambda artifacts: any(member.holds_of(artifacts[port]) for member in classes), {port: Answer})


def _element_of(arguments: Arguments) -> Condition:
    arguments.expect(2)
    classes = arguments.get(1, list)
    if not all(isinstance(member, VerdictClass) for member in classes):
        raise WrongArgument(1, "the set must hold verdicts: TRUE, FALSE, UNKNOWN, TIMEOUT or ERROR")
    return _in_classes(arguments.get(0, str), classes)


def _instance_of(arguments: Arguments) -> Condition:
    arguments.expect(2)
    port = arguments.get(0, str)
    kind = arguments.get(1, type)
    return Condition(lambda artifacts: is_instance(artifacts[port], kind), {port: object})


#: The first argument of each is the name of an artifact, and is not evaluated.
CONDITION_FUNCTIONS: Mapping[str, BuiltIn] = {"ELEMENTOF": _element_of, "INSTANCEOF": _instance_of}
