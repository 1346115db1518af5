"""Verijury puts one question to a jury of verifiers and returns one verdict with evidence.

>>> result = verijury.verify("program.c", time=30)
>>> result.verdict
<Verdict.TRUE: 'true'>
"""

import importlib

from verijury.core.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verijury.app.actors import run_script, suite_validator, tester, validator, verifier, witness_to_test
    from verijury.app.conformance import Check, check_verifier
    from verijury.app.printouts import harness, to_core, to_viper
    from verijury.app.result import Result
    from verijury.app.tools import install_tool, list_tools
    from verijury.app.validate import Validation, validate
    from verijury.app.verify import verify
    from verijury.bench.compare import compare
    from verijury.bench.formats.sources import read_results
    from verijury.bench.merge import merge_stores
    from verijury.bench.relations import summarize
    from verijury.bench.rows import Category, Row
    from verijury.bench.simulation import simulate
    from verijury.bench.table import Table
    from verijury.compose.answer import Answer
    from verijury.compose.artifacts import (
        Classification,
        FeatureVector,
        Program,
        Specification,
        TestSpecification,
        Witness,
    )
    from verijury.compose.concurrent import Parallel, Portfolio
    from verijury.compose.conditions import DECIDED, Condition, verdict_in
    from verijury.compose.limits import Limit, Named
    from verijury.compose.operators import Function, Ite, Repeat, Sequence
    from verijury.compose.suite import TestSuite
    from verijury.compose.trace import Step, Trace
    from verijury.compose.utilities import Comparator, Identity, Joiner, Rename, Setter
    from verijury.cooperation.command import CommandVerifier, Rule
    from verijury.cooperation.execute import Execution, execute
    from verijury.cooperation.script_result import ScriptResult
    from verijury.cooperation.selection import classifier, encoder, selector
    from verijury.core.actor import Actor, Context
    from verijury.core.errors import (
        BenchError,
        CompositionError,
        InputError,
        InstallError,
        StoreError,
        UsageError,
        VerijuryError,
    )
    from verijury.core.events import (
        Acted,
        Answered,
        Asked,
        Executed,
        Faulted,
        Finished,
        Measured,
        Notice,
        Progress,
        Started,
    )
    from verijury.core.evidence import (
        Argument,
        Counterexample,
        Demand,
        Failure,
        Hint,
        Input,
        Invariant,
        Location,
        Moment,
        Proof,
    )
    from verijury.core.options import BaseOptions, Flag, Scope, Setting, option
    from verijury.core.outcome import Run
    from verijury.core.plan import Plan
    from verijury.core.task import Task
    from verijury.core.verdict import Confirmation, Reason, Undecided, Verdict
    from verijury.jury.external import Job, Outsider, Reply
    from verijury.jury.language import Language, Property
    from verijury.jury.one_file import OneFileLanguage
    from verijury.jury.question import Question, Survey
    from verijury.jury.verifier import Verifier
    from verijury.registry.languages import Options, register_language
    from verijury.report.results.save import save_benchexec, save_csv, save_page, save_plots
    from verijury.scr.simulator import Simulator
    from verijury.scr.toolset import check_spec, spec_invariants, translate_spec
    from verijury.studies.benchmark.run import Benchmarked, benchmark
    from verijury.studies.learning.describe import features
    from verijury.studies.learning.profile import profile
    from verijury.studies.learning.train import evaluate, train
    from verijury.studies.mutation.study import mutate
    from verijury.tools.status import ToolStatus
    from verijury.tools.tool import Tool

__all__ = [
    "DECIDED",
    "Acted",
    "Actor",
    "Answer",
    "Answered",
    "Argument",
    "Asked",
    "BaseOptions",
    "BenchError",
    "Benchmarked",
    "Category",
    "Check",
    "Classification",
    "CommandVerifier",
    "Comparator",
    "CompositionError",
    "Condition",
    "Confirmation",
    "Context",
    "Counterexample",
    "Demand",
    "Executed",
    "Execution",
    "Failure",
    "Faulted",
    "FeatureVector",
    "Finished",
    "Flag",
    "Function",
    "Hint",
    "Identity",
    "Input",
    "InputError",
    "InstallError",
    "Invariant",
    "Ite",
    "Job",
    "Joiner",
    "Language",
    "Limit",
    "Location",
    "Measured",
    "Moment",
    "Named",
    "Notice",
    "OneFileLanguage",
    "Options",
    "Outsider",
    "Parallel",
    "Plan",
    "Portfolio",
    "Program",
    "Progress",
    "Proof",
    "Property",
    "Question",
    "Reason",
    "Rename",
    "Repeat",
    "Reply",
    "Result",
    "Row",
    "Rule",
    "Run",
    "Scope",
    "ScriptResult",
    "Sequence",
    "Setter",
    "Setting",
    "Simulator",
    "Specification",
    "Started",
    "Step",
    "StoreError",
    "Survey",
    "Table",
    "Task",
    "TestSpecification",
    "TestSuite",
    "Tool",
    "ToolStatus",
    "Trace",
    "Undecided",
    "UsageError",
    "Validation",
    "Verdict",
    "Verifier",
    "VerijuryError",
    "Witness",
    "__version__",
    "benchmark",
    "check_spec",
    "check_verifier",
    "classifier",
    "compare",
    "encoder",
    "evaluate",
    "execute",
    "features",
    "harness",
    "install_tool",
    "list_tools",
    "merge_stores",
    "mutate",
    "option",
    "profile",
    "read_results",
    "register_language",
    "run_script",
    "save_benchexec",
    "save_csv",
    "save_page",
    "save_plots",
    "selector",
    "simulate",
    "spec_invariants",
    "suite_validator",
    "summarize",
    "tester",
    "to_core",
    "to_viper",
    "train",
    "translate_spec",
    "validate",
    "validator",
    "verdict_in",
    "verifier",
    "verify",
    "witness_to_test",
]  # fmt: skip

#: The module of each public name.
_HOMES = {
    "app.actors": "run_script suite_validator tester validator verifier witness_to_test",
    "app.conformance": "Check check_verifier",
    "app.printouts": "harness to_core to_viper",
    "app.result": "Result",
    "app.tools": "install_tool list_tools",
    "app.validate": "Validation validate",
    "app.verify": "verify",
    "bench.compare": "compare",
    "bench.formats.sources": "read_results",
    "bench.merge": "merge_stores",
    "bench.relations": "summarize",
    "bench.rows": "Category Row",
    "bench.simulation": "simulate",
    "bench.table": "Table",
    "compose.answer": "Answer",
    "compose.artifacts": "Classification FeatureVector Program Specification TestSpecification Witness",
    "compose.concurrent": "Parallel Portfolio",
    "compose.conditions": "DECIDED Condition verdict_in",
    "compose.limits": "Limit Named",
    "compose.operators": "Function Ite Repeat Sequence",
    "compose.suite": "TestSuite",
    "compose.trace": "Step Trace",
    "compose.utilities": "Comparator Identity Joiner Rename Setter",
    "cooperation.command": "CommandVerifier Rule",
    "cooperation.execute": "Execution execute",
    "cooperation.script_result": "ScriptResult",
    "cooperation.selection": "classifier encoder selector",
    "core.actor": "Actor Context",
    "core.errors": "BenchError CompositionError InputError InstallError StoreError UsageError VerijuryError",
    "core.events": "Acted Answered Asked Executed Faulted Finished Measured Notice Progress Started",
    "core.evidence": "Argument Counterexample Demand Failure Hint Input Invariant Location Moment Proof",
    "core.options": "BaseOptions Flag Scope Setting option",
    "core.outcome": "Run",
    "core.plan": "Plan",
    "core.task": "Task",
    "core.verdict": "Confirmation Reason Undecided Verdict",
    "jury.external": "Job Outsider Reply",
    "jury.language": "Language Property",
    "jury.one_file": "OneFileLanguage",
    "jury.question": "Question Survey",
    "jury.verifier": "Verifier",
    "registry.languages": "Options register_language",
    "report.results.save": "save_benchexec save_csv save_page save_plots",
    "scr.simulator": "Simulator",
    "scr.toolset": "check_spec spec_invariants translate_spec",
    "studies.benchmark.run": "Benchmarked benchmark",
    "studies.learning.describe": "features",
    "studies.learning.profile": "profile",
    "studies.learning.train": "evaluate train",
    "studies.mutation.study": "mutate",
    "tools.status": "ToolStatus",
    "tools.tool": "Tool",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command starts quickly."""
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"verijury.{home}"), name)
    raise AttributeError(f"module 'verijury' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
