"""Verijury puts one question to a jury of verifiers and returns one verdict with evidence.

>>> result = verijury.verify("program.c", time=30)
>>> result.verdict
<Verdict.TRUE: 'true'>
"""

import importlib

from verijury.core.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verijury.app.actors.evidence import suite_validator, tester, validator, witness_to_test
    from verijury.app.actors.selection import classifier, encoder, selector
    from verijury.app.actors.verifier import verifier
    from verijury.app.benchmark import Benchmarked, benchmark
    from verijury.app.conformance import Check, check_verifier
    from verijury.app.core_c import to_core
    from verijury.app.execute import Execution, execute
    from verijury.app.harness import harness
    from verijury.app.learning.describe import features
    from verijury.app.learning.profile import profile
    from verijury.app.learning.train import evaluate, train
    from verijury.app.mutation.study import mutate
    from verijury.app.result import Result
    from verijury.app.script import ScriptResult, run_script
    from verijury.app.tools import install_tool, list_tools
    from verijury.app.toolset import check_spec, spec_invariants, translate_spec
    from verijury.app.validate import Validation, validate
    from verijury.app.verify import verify
    from verijury.app.viper import to_viper
    from verijury.bench.compare import compare
    from verijury.bench.formats.sources import read_results
    from verijury.bench.merge import merge_stores
    from verijury.bench.relations import summarize
    from verijury.bench.rows import Category, Row
    from verijury.bench.simulation import simulate
    from verijury.bench.table import Table
    from verijury.c.outside.command import CommandVerifier, Rule
    from verijury.c.outside.outsider import Job, Outsider, Reply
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
    from verijury.core.events import Acted, Answered, Asked, Executed, Finished, Measured, Notice, Progress, Started
    from verijury.core.evidence import Argument, Counterexample, Failure, Input, Invariant, Location, Moment, Proof
    from verijury.core.options import Options
    from verijury.core.outcome import Run
    from verijury.core.plan import Plan
    from verijury.core.verdict import Confirmation, Reason, Undecided, Verdict
    from verijury.report.results.save import save_benchexec, save_csv, save_page, save_plots
    from verijury.scr.simulator import Simulator
    from verijury.tools.status import ToolStatus

__all__ = [
    "DECIDED", "Acted", "Actor", "Answer", "Answered", "Argument", "Asked", "BenchError", "Benchmarked", "Category",
    "Check", "Classification", "CommandVerifier", "Comparator", "CompositionError", "Condition", "Confirmation",
    "Context", "Counterexample", "Executed", "Execution", "Failure", "FeatureVector", "Finished", "Function",
    "Identity", "Input", "InputError", "InstallError", "Invariant", "Ite", "Job", "Joiner", "Limit", "Location",
    "Measured", "Moment", "Named", "Notice", "Options", "Outsider", "Parallel", "Plan", "Portfolio", "Program",
    "Progress", "Proof", "Reason", "Rename", "Repeat", "Reply", "Result", "Row", "Rule", "Run", "ScriptResult",
    "Sequence", "Setter", "Simulator", "Specification", "Started", "Step", "StoreError", "Table", "TestSpecification",
    "TestSuite", "ToolStatus", "Trace", "Undecided", "UsageError", "Validation", "Verdict", "VerijuryError", "Witness",
    "__version__", "benchmark", "check_spec", "check_verifier", "classifier", "compare", "encoder", "evaluate",
    "execute", "features", "harness", "install_tool", "list_tools", "merge_stores", "mutate", "profile", "read_results",
    "run_script", "save_benchexec", "save_csv", "save_page", "save_plots", "selector", "simulate", "spec_invariants",
    "suite_validator", "summarize", "tester", "to_core", "to_viper", "train", "translate_spec", "validate", "validator",
    "verdict_in", "verifier", "verify", "witness_to_test",
]  # fmt: skip

_HOMES = {
    "app.actors.evidence": "suite_validator tester validator witness_to_test",
    "app.actors.selection": "classifier encoder selector",
    "app.actors.verifier": "verifier",
    "app.benchmark": "Benchmarked benchmark",
    "app.conformance": "Check check_verifier",
    "app.execute": "Execution execute",
    "app.harness": "harness",
    "app.learning.describe": "features",
    "app.learning.profile": "profile",
    "app.learning.train": "evaluate train",
    "app.mutation.study": "mutate",
    "app.toolset": "check_spec spec_invariants translate_spec",
    "app.result": "Result",
    "app.script": "ScriptResult run_script",
    "app.tools": "install_tool list_tools",
    "app.validate": "Validation validate",
    "app.verify": "verify",
    "app.core_c": "to_core",
    "app.viper": "to_viper",
    "bench.compare": "compare",
    "bench.formats.sources": "read_results",
    "bench.merge": "merge_stores",
    "bench.relations": "summarize",
    "bench.rows": "Category Row",
    "bench.simulation": "simulate",
    "bench.table": "Table",
    "c.outside.command": "CommandVerifier Rule",
    "c.outside.outsider": "Job Outsider Reply",
    "compose.answer": "Answer",
    "compose.artifacts": "Classification FeatureVector Program Specification TestSpecification Witness",
    "compose.concurrent": "Parallel Portfolio",
    "compose.conditions": "DECIDED Condition verdict_in",
    "compose.limits": "Limit Named",
    "compose.operators": "Function Ite Repeat Sequence",
    "compose.suite": "TestSuite",
    "compose.trace": "Step Trace",
    "compose.utilities": "Comparator Identity Joiner Rename Setter",
    "core.actor": "Actor Context",
    "core.errors": "BenchError CompositionError InputError InstallError StoreError UsageError VerijuryError",
    "core.events": "Acted Answered Asked Executed Finished Measured Notice Progress Started",
    "core.evidence": "Argument Counterexample Failure Input Invariant Location Moment Proof",
    "core.options": "Options",
    "core.outcome": "Run",
    "core.plan": "Plan",
    "core.verdict": "Confirmation Reason Undecided Verdict",
    "report.results.save": "save_benchexec save_csv save_page save_plots",
    "scr.simulator": "Simulator",
    "tools.status": "ToolStatus",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command starts quickly."""
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"verijury.{home}"), name)
    raise AttributeError(f"module 'verijury' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
