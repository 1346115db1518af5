"""A packaged tool in any of CoVeriTeam's roles: how it is given its inputs, and where its outputs are found."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from verijury.c.definition import TASK_SUFFIXES, define, is_unreach_call
from verijury.c.evidence.witness import read_witness
from verijury.c.external.prover import ExternalProver, UnbackedAnswer
from verijury.c.properties import UNREACH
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
#: For each role, the input that is passed as the property file, and the options that pass others.
_CALLS: Mapping[str, tuple[str, tuple[str, ...]]] = {
    "ProgramTester": ("test_spec", ()),
    "TestValidator": ("", ("--test-suite", "{test_suite}", "--goal", "{test_spec}")),
    "WitnessToTest": ("spec", ("-witness", "{witness}")),
    "WitnessInstrumentor": ("witness", ()),
    "TestCriterionInstrumentor": ("test_spec", ()),
    "TestGoalPruner": ("test_spec", ("--covered-labels", "{covered_goals}")),
    "TestGoalAnnotator": ("test_spec", ("--covered-labels", "{covered_goals}")),
    "TestGoalExtractor": ("test_spec", ("--test-suite", "{test_suite}")),
    "CMCReducer": ("", ("-setprop", _AUTOMATON, "-setprop", "residualprogram.assumptionFile={condition}")),
    "ConditionExtractor": ("", ("-setprop", "conditional_testing.inputfile={covered_goals}")),
}
_FILES = {
    "program": ("reduced.c", "*.c", "*.i"),
    "predicates": ("predmap.txt",),
    "extracted_goals": ("covered_goals.txt",),
    "condition": ("AssumptionAutomaton.txt",),
    "feature_vector": ("feature_vector.json",),
}


class PackagedActor(Actor):
    def __init__(self, role: Role, tool: PackagedTool) -> None:
        self.name, self.inputs, self.outputs = tool.name, role.inputs, role.outputs
        self._role, self._tool = role, tool

    def prepare(self, options: BaseOptions, observer: Observer) -> None:
        fetch_on_demand(self._tool, options, observer)

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        context = context._replace(actor=self.name)
        artifacts = _with_properties(artifacts, self.inputs, context)
        try:
            if self._role.name == "ProgramVerifier" and _is_known(artifacts):
                task = c_task_of(artifacts["program"], artifacts["spec"], context)
                return with_witness(judge([ExternalProver(Competitor(self._tool))], task, context))
            with scratch_folder(context.workspace.scratch) as folder:
                ended = invoke(self._tool, self._invocation(artifacts, folder, context), context)
                made = {port: self._output(port, ended, artifacts) for port in self.outputs if port != "verdict"}
            return {**made, **self._verdict(ended, artifacts, made, context)} if "verdict" in self.outputs else made
        except Undecided as why:
            if "verdict" not in self.outputs and why.reason is not Reason.CANCELLED:
                context.observer(Notice(f"{self.name} made nothing: {why.detail}"))
            nothing = {Answer: Answer.undecided(why), ActorDefinition: ActorDefinition(""), Classification: _NO_CLASS}
            return {port: nothing[kind] if kind in nothing else kind() for port, kind in self.outputs.items()}

    def _invocation(self, artifacts: Artifacts, folder: Path, context: Context) -> Invocation:
        options, inputs = Options.of(context.workspace.options), folder / "inputs"
        given = {port: _as_argument(artifacts[port], inputs) for port in self.inputs}
        program = artifacts["program"] if "program" in self.inputs else Program(content=b"\n")
        if not program:
            raise Undecided(Reason.UNSUPPORTED, "it was given no program")
        path, model = program.file(inputs), program.data_model or options.data_model
        if path.suffix.lower() in TASK_SUFFIXES:
            path, model, _, *_ = define(path, Options(data_model=model, property="unreach-call"))
        property_port, extra = _CALLS.get(self._role.name, ("spec", ()))
        if "--covered-labels" in extra and not artifacts["covered_goals"]:
            extra = ()
        property_file = Path(given[property_port]) if property_port in given else None
        language = "Java" if path.suffix == ".java" else "C"
        words = [word.format_map(given) for word in extra]
        return Invocation(folder, path.absolute(), property_file, model or "LP64", given, words, language)

    def _output(self, port: str, ended: Ended, artifacts: Artifacts) -> object:
        if port == "witness":
            return named_witness(ended.witness())
        if port == "test_suite":
            found = ended.file(METADATA, "test-suite.zip")
            return TestSuite(files=TestSuite(found.parent if found.name == METADATA else found).files if found else {})
        if port == "actordef":
            return ActorDefinition(str(ended.result))
        if port == "classification":
            return _classification(ended.result)
        content = ended.content(*_FILES[port])
        if port == "program":
            return Program(data_model=artifacts["program"].data_model, content=content)
        return self.outputs[port](content=content)

    def _verdict(self, ended: Ended, given: Artifacts, made: Artifacts, context: Context) -> Artifacts:
        if self._role.name == "TestValidator":
            # Its "true" says that the goal is covered. Only a run of the tests says what that means for the program.
            return {"verdict": verdict_of_suite(given, context)}
        is_known = _is_known(given)
        try:
            holds = ended.holds("unreach-call" if is_known else None)
        except Undecided as why:
            return {"verdict": Answer.undecided(why)}
        validates = "witness" in self.inputs
        if validates and holds == _claims_a_failure(given):
            return {"verdict": Answer(Verdict.UNKNOWN, Reason.REFUTED, f"{self.name} rejects the witness")}
        if not is_known:
            detail = f"the word of {self.name}, which Verijury cannot check for this language or property"
            return {"verdict": Answer(Verdict.TRUE if holds else Verdict.FALSE, detail=detail)}
        task = c_task_of(given["program"], given["spec"], context)
        witness = made["witness"] or (given["witness"] if validates else made["witness"])
        return with_witness(judge([UnbackedAnswer(self.name, Reply(holds, witness.content))], task, context))


_NO_CLASS = Classification(-math.inf, "")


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
    filled = dict(artifacts)
    if "spec" in ports:
        filled["spec"] = _stated(artifacts["spec"], artifacts["program"], context)
    if "test_spec" in ports and not artifacts["test_spec"]:
        filled["test_spec"] = goal_of(_stated(Specification(), artifacts["program"], context))
    return filled


def _is_known(artifacts: Artifacts) -> bool:
    """Whether Verijury itself knows the program's language and the property."""
    name = artifacts["program"].name.lower()
    return not name.endswith(".java") and is_unreach_call(as_text(artifacts["spec"].content))


def _claims_a_failure(artifacts: Artifacts) -> bool:
    try:
        is_violation = not read_witness(artifacts["witness"].content, "").obstacle
    except InputError:
        is_violation = False
    return is_violation or artifacts["verdict"] != Verdict.TRUE


def _as_argument(artifact: object, folder: Path) -> str:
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
