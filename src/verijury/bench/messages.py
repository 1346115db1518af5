"""What a benchmark and its workers say to each other. It travels as JSON, so these are typed dictionaries."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict, final


class VerifierRequest(TypedDict):
    """A column of the benchmark."""

    name: str
    #: None for the default jury. They are names, unless the run is made in the benchmark's own process.
    members: list[Any] | None
    #: Stands for the files that describe the members. It is empty if there are none.
    digest: str
    #: Fields of `Options`.
    options: dict[str, Any]
    #: The names of the tools that the tasks need besides verifiers.
    needs: list[str]
    model: str | None
    languages: list[str]
    #: On a cluster, the folder that has the copies of the client's files.
    root: NotRequired[str]


class TaskRequest(TypedDict):
    path: str
    #: The option `property`.
    property: str | None
    #: The other fields of `Options` that say what is asked.
    question: dict[str, Any]
    #: The survey's property and digest when the benchmark began. A worker that finds others makes no run.
    survey: list[str]
    #: The verifier's version when the benchmark began. A worker that has another makes no run.
    version: str
    #: The run's share of the machine's bytes, which the runner adds.
    memory: NotRequired[int]


class Request(TypedDict):
    verifier: VerifierRequest
    #: None asks only for the verifier's version.
    task: TaskRequest | None


@final
class Version(TypedDict):
    version: str


@final
class Measurement(TypedDict):
    #: The fields of a `Record`.
    record: Sequence[Any]
    log: str


@final
class Skipped(TypedDict):
    """This run cannot be made there. Others may."""

    skipped: str


@final
class Fault(TypedDict):
    """No run can be made there."""

    fault: str


Reply = Version | Measurement | Skipped | Fault


def refusal(task: TaskRequest | None, cause: str) -> Skipped | Fault:
    """A run can be skipped, but a benchmark cannot begin without the verifier's version."""
    return Skipped(skipped=cause) if task else Fault(fault=cause)
