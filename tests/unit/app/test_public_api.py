"""The names that `verijury` exports."""

from support import ROOT

import verijury


def test_the_public_api():
    assert verijury.__all__ == [
        "DECIDED", "Acted", "Actor", "Answer", "Answered", "Argument", "Asked", "BenchError", "Benchmarked", "Category",
        "Check", "Classification", "CommandVerifier", "Comparator", "CompositionError", "Condition", "Confirmation",
        "Context", "Counterexample", "Executed", "Execution", "Failure", "FeatureVector", "Finished", "Function",
        "Identity", "Input", "InputError", "InstallError", "Invariant", "Ite", "Job", "Joiner", "Limit", "Location",
        "Measured", "Moment", "Named", "Notice", "Options", "Outsider", "Parallel", "Plan", "Portfolio", "Program",
        "Progress", "Proof", "Reason", "Rename", "Repeat", "Reply", "Result", "Row", "Rule", "Run", "ScriptResult",
        "Sequence", "Setter", "Simulator", "Specification", "Started", "Step", "StoreError", "Table",
        "TestSpecification", "TestSuite", "ToolStatus", "Trace", "Undecided", "UsageError", "Validation", "Verdict",
        "VerijuryError", "Witness", "__version__", "benchmark", "check_spec", "check_verifier", "classifier", "compare",
        "encoder", "evaluate", "execute", "features", "harness", "install_tool", "list_tools", "merge_stores", "mutate",
        "profile", "read_results", "run_script", "save_benchexec", "save_csv", "save_page", "save_plots", "selector",
        "simulate", "spec_invariants", "suite_validator", "summarize", "tester", "to_core", "to_viper", "train", "translate_spec",
        "validate", "validator", "verdict_in", "verifier", "verify", "witness_to_test",
    ]  # fmt: skip
    assert all(hasattr(verijury, name) for name in verijury.__all__)


def test_each_public_name_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in verijury.__all__ if name not in manual] == ["__version__"]
