"""Between the property that a function is never called and the test goal of calling it."""

import re

from verijury.compose.artifacts import Document, Specification, TestSpecification
from verijury.compose.operators import Function
from verijury.core.errors import InputError
from verijury.files.read import as_text

#: In a goal or in a property, once the spaces are gone.
_CALL = re.compile(r"(?:@CALL\(|G!call\()([A-Za-z_]\w*)", re.ASCII)


def unreachable(function: str) -> str:
    """The text of SV-COMP's property that the function is never called."""
    return f"CHECK( init(main()), LTL(G ! call({function}())) )\n"


def covering(function: str) -> str:
    """The text of Test-Comp's goal of calling the function."""
    return f"COVER( init(main()), FQL(COVER EDGES(@CALL({function}))) )\n"


def called_function(document: Document) -> str | None:
    """The function that a property forbids to call, or that a goal asks to call."""
    call = _CALL.search("".join(as_text(document.content).split()))
    return call[1] if call else None


def specification_of(goal: TestSpecification) -> Specification:
    """A goal that is no call gives the property on `reach_error`, which is what instrumentors mark goals with."""
    if not goal:
        return Specification()
    return Specification(content=unreachable(called_function(goal) or "reach_error"))


def goal_of(specification: Specification) -> TestSpecification:
    if not specification:
        return TestSpecification()
    function = called_function(specification)
    if function is None:
        raise InputError("only a property that forbids a call can become a test goal", str(specification))
    return TestSpecification(content=covering(function))


class TestSpecToSpec(Function):
    __test__ = False

    def __init__(self) -> None:
        super().__init__(
            "TestSpecToSpec",
            inputs={"test_spec": TestSpecification},
            outputs={"spec": Specification},
            function=lambda artifacts: {"spec": specification_of(artifacts["test_spec"])},
        )


class SpecToTestSpec(Function):
    def __init__(self) -> None:
        super().__init__(
            "SpecToTestSpec",
            inputs={"spec": Specification},
            outputs={"test_spec": TestSpecification},
            function=lambda artifacts: {"test_spec": goal_of(artifacts["spec"])},
        )
