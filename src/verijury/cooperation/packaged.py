"""A packaged tool in any of CoVeriTeam's roles: how it is given its inputs, and where its outputs are found."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from verijury.c.definition import TASK_SUFFIXES, define
from verijury.c.evidence.reading import read_witness
from verijury.c.external.prover import ExternalProver, UnbackedAnswer
from verijury.c.properties import UNREACH, is_unreach_call
from verijury.compose.answer import Answer
from verijury.compose.artifacts import ActorDefinition, Classification, Document, Program, Specification
from verijury.compose.goals import goal_of, unreachable
from verijury.compose.roles import Role
from verijury.compose.suite import METADATA, TestSuite
from verijury.cooperation.evidence import c_task_of, verdict_of_suite
from verijury.cooperation.judging import judge, named_witness, options_for, with_witness
from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.errors import InputError
from verijury.core.events import Notice, Observer
from verijury.core.options import BaseOptions
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.files.read import as_text
from verijury.jury.competitor import Competitor
from verijury.jury.external import Reply
from verijury.process.pool import scratch_folder
from verijury.registry.languages import Options
from verijury.tools.packaged.install import fetch_on_demand
from verijury.tools.packaged.invoke import Ended, Invocation, invoke
from verijury.tools.packaged.tool import PackagedTool

_AUTOMATON = "AssumptionAutomaton.cpa.automaton.inputFile={condition}"
#: The classification of a classifier that failed. Any other is more confident.
_NO_CLASS = Classification(-math.inf, "")


class _Call(NamedTuple):
    """How a tool in some role is given its inputs besides the program."""

    #: The input that is passed as the property file.
    property_port: str | None = "spec"
    #: The options that pass further inputs. `{port}` stands for the file of that input.
    options: tuple[str, ...] = ()


_CALLS: Mapping[str, _Call] = {
    "ProgramTester": _Call("test_spec"),
    "TestValidator": _Call(None, ("--test-suite", "{test_suite}", "--goal", "{test_spec}")),
    "WitnessToTest": _Call("spec", ("-witness", "{witness}")),
    "WitnessInstrumentor": _Call("witness"),
    "TestCriterionInstrumentor": _Call("test_spec"),
    "TestGoalPruner": _Call("test_spec", ("--covered-labels", "{covered_goals}")),
    "TestGoalAnnotator": _Call("test_spec", ("--covered-labels", "{covered_goals}")),
    "TestGoalExtractor": _Call("test_spec", ("--test-suite", "{test_suite}")),
    "CMCReducer": _Call(None, ("-setprop", _AUTOMATON, "-setprop", "residualprogram.assumptionFile={condition}")),
    "ConditionExtractor": _Call(None, ("-setprop", "conditional_testing.inputfile={covered_goals}")),
}
#: For each output, the names under which a tool may have written it, the preferred first.
_OUTPUT_FILES = {
    "program": ("reduced.c", "*.c", "*.i"),
    "predicates": ("predmap.txt",),
    "extracted_goals": ("covered_goals.txt",),
    "condition": ("AssumptionAutomaton.txt",),
    "feature_vector": ("feature_vector.json",),
}


class PackagedActor(Actor):
    def __init__(self, role: Role, tool: PackagedTool) -> None:
        self.name = tool.name
        self.inputs = role.inputs
        self.outputs = role.outputs
        self._role = role
        self._tool = tool

    def prepare(self, options: BaseOptions, observer: Observer) -> None:
        fetch_on_demand(self._tool, options, observer)

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        context = context._replace(actor=self.name)
        artifacts = _with_properties(artifacts, self.inputs, context)
        try:
            if self._role.name == "ProgramVerifier" and _is_checkable(artifacts):
                return self._as_member(artifacts, context)
            return self._invoked(artifacts, context)
        except Undecided as cause:
            # A verdict would carry the cause. Without one, the user learns it only from a notice.
            if "verdict" not in self.outputs and cause.reason is not Reason.CANCELLED:
                context.observer(Notice(f"{self.name} made nothing: {cause.detail}"))
            return {port: _empty(kind, cause) for port, kind in self.outputs.items()}

    def _as_member(self, artifacts: Artifacts, context: Context) -> Artifacts:
        """The tool verifies as it would in a jury, where its proofs face the guards and its alarms are replayed."""
        task = c_task_of(artifacts["program"], artifacts["spec"], context)
        return with_witness(judge([ExternalProver(Competitor(self._tool))], task, context))

    def _invoked(self, artifacts: Artifacts, context: Context) -> Artifacts:
        with scratch_folder(context.workspace.scratch) as folder:
            ended = invoke(self._tool, self._invocation(artifacts, folder, context), context)
            outputs = {port: self._output(port, ended, artifacts) for port in self.outputs if port != "verdict"}
        if "verdict" in self.outputs:
            return {**outputs, **self._verdict(ended, artifacts, outputs, context)}
        return outputs

    def _invocation(self, artifacts: Artifacts, folder: Path, context: Context) -> Invocation:
        input_folder = folder / "inputs"
        arguments = {port: _as_argument(artifacts[port], input_folder) for port in self.inputs}
        # A tool-info module needs a program, even for a role that has none.
        program = artifacts["program"] if "program" in self.inputs else Program(content=b"\n")
        source, data_model = _source_of(program, input_folder, context)
        call = _CALLS.get(self._role.name, _Call())
        options = [word.format_map(arguments) for word in call.options]
        if "--covered-labels" in call.options and not artifacts["covered_goals"]:
            options = []
        return Invocation(
            folder=folder,
            program=source.absolute(),
            property=Path(arguments[call.property_port]) if call.property_port in arguments else None,
            data_model=data_model,
            variables=arguments,
            extra=options,
            language="Java" if source.suffix == ".java" else "C",
        )

    def _output(self, port: str, ended: Ended, artifacts: Artifacts) -> object:
        match port:
            case "witness":
                return named_witness(ended.witness())
            case "test_suite":
                return _test_suite(ended)
            case "actordef":
                return ActorDefinition(str(ended.result))
            case "classification":
                return _classification(ended.result)
            case "program":
                return Program(data_model=artifacts["program"].data_model, content=ended.content(*_OUTPUT_FILES[port]))
            case _:
                return self.outputs[port](content=ended.content(*_OUTPUT_FILES[port]))

    def _verdict(self, ended: Ended, inputs: Artifacts, outputs: Artifacts, context: Context) -> Artifacts:
        """The verdict. Where Verijury can check it, the witness of that check comes with it."""
        if self._role.name == "TestValidator":
            # Its "true" says that the goal is covered. Only a run of the tests says what that means for the program.
            return {"verdict": verdict_of_suite(inputs, context)}
        is_checkable = _is_checkable(inputs)
        try:
            holds = ended.holds("unreach-call" if is_checkable else None)
        except Undecided as cause:
            return {"verdict": Answer.undecided(cause)}
        is_validator = "witness" in self.inputs
        # A validator that disagrees says only that the witness is bad, and nothing about the program.
        if is_validator and holds != _claims_a_proof(inputs):
            return {"verdict": Answer(Verdict.UNKNOWN, Reason.REFUTED, f"{self.name} rejects the witness")}
        if not is_checkable:
            detail = f"the word of {self.name}, which Verijury cannot check for this language or property"
            return {"verdict": Answer(Verdict.TRUE if holds else Verdict.FALSE, detail=detail)}
        task = c_task_of(inputs["program"], inputs["spec"], context)
        witness = outputs["witness"]
        if is_validator and not witness:
            witness = inputs["witness"]
        return with_witness(judge([UnbackedAnswer(self.name, Reply(holds, witness.content))], task, context))


def _empty(kind: type, cause: Undecided) -> object:
    """The output of a tool that gave up."""
    if kind is Answer:
        return Answer.undecided(cause)
    if kind is ActorDefinition:
        return ActorDefinition("")
    if kind is Classification:
        return _NO_CLASS
    return kind()


def _source_of(program: Program, folder: Path, context: Context) -> tuple[Path, str]:
    """The source file and the data model. A task definition names both."""
    if not program:
        raise Undecided(Reason.UNSUPPORTED, "it was given no program")
    path = program.file(folder)
    data_model = program.data_model or Options.of(context.workspace.options).data_model
    if path.suffix.lower() in TASK_SUFFIXES:
        definition = define(path, Options(data_model=data_model, property="unreach-call"))
        return definition.source, definition.data_model
    return path, data_model or "LP64"


def _test_suite(ended: Ended) -> TestSuite:
    """The tests are read now, as the tool's folder is about to be removed."""
    file = ended.file(METADATA, "test-suite.zip")
    if file is None:
        return TestSuite(files={})
    folder_or_archive = file.parent if file.name == METADATA else file
    return TestSuite(files=TestSuite(folder_or_archive).files)


def _stated(specification: Specification, program: Program, context: Context) -> Specification:
    """For a tool that needs a property file: an empty specification as the options or the task mean it."""
    if specification:
        return specification
    options = options_for(program, context.workspace.options)
    if options.property not in (None, UNREACH):
        return Specification(options.property)
    function = define(program.file(context.workspace.scratch), options).error_function
    return Specification(content=unreachable(function))


def _with_properties(artifacts: Artifacts, ports: Ports, context: Context) -> Artifacts:
    """The artifacts, with each empty specification or test goal written out."""
    filled = dict(artifacts)
    if "spec" in ports:
        filled["spec"] = _stated(artifacts["spec"], artifacts["program"], context)
    if "test_spec" in ports and not artifacts["test_spec"]:
        filled["test_spec"] = goal_of(_stated(Specification(), artifacts["program"], context))
    return filled


def _is_checkable(artifacts: Artifacts) -> bool:
    """Whether Verijury itself knows the program's language and the property."""
    is_java = artifacts["program"].name.lower().endswith(".java")
    return not is_java and is_unreach_call(as_text(artifacts["spec"].content))


def _claims_a_proof(artifacts: Artifacts) -> bool:
    """What a validator is asked to confirm. A violation witness claims a failure, whatever the verdict beside it."""
    try:
        is_violation = not read_witness(artifacts["witness"].content, "").obstacle
    except InputError:
        is_violation = False
    return not is_violation and artifacts["verdict"] == Verdict.TRUE


def _as_argument(artifact: object, folder: Path) -> str:
    """A document is written to `folder` if it has no file, and a test suite as a zip archive. The path is passed."""
    if isinstance(artifact, TestSuite):
        artifact = Document(content=artifact.zipped(), name="test-suite.zip")
    return str(artifact.file(folder).absolute() if isinstance(artifact, Document) else artifact)


def _classification(result: Any) -> Classification:
    """From a pair of label and confidence, or text that ends in the two."""
    try:
        label, confidence = result if isinstance(result, list) else str(result).split()[-2:]
        if not math.isnan(float(confidence)):
            return Classification(float(confidence), str(label))
    except (TypeError, ValueError):
        pass
    raise Undecided(Reason.CRASH, f"expected a label and a confidence, but it answered {str(result)[:60]}")
