"""The names that `verijury` exports."""

from support import ROOT

import verijury


def test_the_public_api():
    assert verijury.__all__ == [
        "DECIDED", "Acted", "Actor", "Answer", "Answered", "Argument", "Asked", "BaseOptions", "BenchError",
        "Benchmarked", "Category", "Check", "Classification", "CommandVerifier", "Comparator", "CompositionError",
        "Condition", "Confirmation", "Context", "Counterexample", "Demand", "Executed", "Execution", "Failure",
        "Faulted", "FeatureVector", "Finished", "Flag", "Function", "Hint", "Identity", "Input", "InputError",
        "InstallError", "Invariant", "Ite", "Job", "Joiner", "Language", "Limit", "Location", "Measured", "Moment",
        "Named", "Notice", "OneFileLanguage", "Options", "Outsider", "Parallel", "Plan", "Portfolio", "Program",
        "Progress", "Proof", "Property", "Question", "Reason", "Rename", "Repeat", "Reply", "Result", "Row", "Rule",
        "Run", "Scope", "ScriptResult", "Sequence", "Setter", "Setting", "Simulator", "Specification", "Started",
        "Step", "StoreError", "Survey", "Table", "Task", "TestSpecification", "TestSuite", "Tool", "ToolStatus",
        "Trace", "Undecided", "UsageError", "Validation", "Verdict", "Verifier", "VerijuryError", "Witness",
        "__version__", "benchmark", "check_spec", "check_verifier", "classifier", "compare", "encoder", "evaluate",
        "execute", "features", "harness", "install_tool", "list_tools", "merge_stores", "mutate", "option", "profile",
        "read_results", "register_language", "run_script", "save_benchexec", "save_csv", "save_page", "save_plots",
        "selector", "simulate", "spec_invariants", "suite_validator", "summarize", "tester", "to_core", "to_viper",
        "train", "translate_spec", "validate", "validator", "verdict_in", "verifier", "verify", "witness_to_test",
    ]  # fmt: skip
    assert all(hasattr(verijury, name) for name in verijury.__all__)


def test_each_public_name_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    assert [name for name in verijury.__all__ if name not in manual] == ["__version__"]
