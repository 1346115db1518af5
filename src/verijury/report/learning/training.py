"""What `train` and `evaluate` print."""

from collections.abc import Iterator

from verijury.bench.summary import Json
from verijury.report.escaping import joined
from verijury.report.results.wording import counted, grid, remarks

#: The ending of the keys for the figures with whole families held out.
_UNSEEN = "_unseen_families"
_Row = list[str | float | None]


def describe_training(answer: Json) -> str:
    sizes = f"{counted(answer['tasks'], 'task')} and {counted(answer['features'], 'feature')}"
    lines = [f"The {answer['selector']} model is in {answer['model']}. It has {sizes}."]
    lines.append(f"Verifiers: {', '.join(answer['verifiers'])}")
    if answer["trained"] != answer["verifiers"]:
        lines.append(f"Trained now: {', '.join(answer['trained']) or 'none'}")
    if report := answer["mux"]:
        lines += ["", *_correlations(report, answer["verifiers"])]
        lines += ["", *_methods(report, answer["verifiers"], "Time (s)" if answer["cpu_limit"] else "Cost")]
    return joined([*lines, *remarks(answer["notes"])])


def _correlations(report: Json, verifiers: list[str]) -> Iterator[str]:
    yield f"Correlation with each verifier's time, on {counted(report['training_tasks'], 'task')} (MUX, table 5):"
    rows = [["Feature", *verifiers]]
    for feature, correlations in report["correlations"].items():
        rows.append([feature, *(f"{correlation:.2f}" for correlation in correlations)])
    yield from grid(rows)
    strengths = [max(map(abs, correlations)) for correlations in report["correlations"].values()]
    if any(strength <= report["threshold"] for strength in strengths):
        yield f"Those below {report['threshold']:g} are features of the property, or among the best five."


def _methods(report: Json, verifiers: list[str], measure: str) -> Iterator[str]:
    tasks = counted(report["validation_tasks"], "validation task")
    yield f"The best of {report['problems']} problems for each method, on {tasks} (MUX, table 6):"
    rows: list[_Row] = [["Method", measure, "Timeouts", "Wrong", "Chooses"]]
    for name, method in report["methods"].items():
        title = f"{name} *" if name == report["winner"] else name
        rows.append([title, *_totals(method), f"{method['choice']} ({method['setting']})"])
    # A model has its verifiers the best first.
    rows.append(["Single best", *_totals(report["single_best"]), verifiers[0]])
    rows.append(["Optimal", *_totals(report["optimal"]), ""])
    yield from grid(rows, texts=(0, 4))
    yield "* is the model."


def _totals(figures: Json) -> list[float]:
    return [figures["time"], figures["timeouts"], figures["wrong"]]


def describe_evaluation(answer: Json) -> str:
    limit = f", at {answer['cpu_limit']:g} s each" if answer["cpu_limit"] else ""
    lines = [f"{counted(answer['tasks'], 'task')} by {counted(len(answer['verifiers']), 'verifier')}{limit}"]
    folds = f"The source's {answer['folds']} folds:" if answer["given_folds"] else f"{answer['folds']} random folds:"
    lines += ["", folds, *_comparison(answer)]
    if answer["fixed_schedule"][f"solved{_UNSEEN}"] is not None:
        lines += ["", f"Whole families held out, of {answer['families']}:", *_comparison(answer, _UNSEEN)]
    notes = list(answer["notes"])
    if answer["feature_cost"]:
        notes.insert(0, f"A selector pays {answer['feature_cost']:.3g} s a task for its features.")
    return joined([*lines, *remarks(notes)])


def _comparison(answer: Json, suffix: str = "") -> Iterator[str]:
    """The single best and the virtual best are not trained, so their figures do not depend on the folds."""
    measure = answer["measure"] if answer["cpu_limit"] else "Share unsolved"
    rows: list[_Row] = [
        ["", "Solved", "Wrong", measure, "Gap closed"],
        _row(f"single best ({answer['single_best']['verifier']})", answer["single_best"]),
        _row("single best of the other folds", answer["trained_single_best"], suffix),
        _row("fixed schedule", answer["fixed_schedule"], suffix),
        *(_row(selector, figures, suffix) for selector, figures in answer["selectors"].items()),
        _row("virtual best", answer["virtual_best"]),
    ]
    return grid(rows)


def _row(title: str, figures: Json, suffix: str = "") -> _Row:
    gap = figures.get(f"gap_closed{suffix}")
    totals = [figures[f"{key}{suffix}"] for key in ("solved", "wrong", "cost")]
    return [title, *totals, "" if gap is None else f"{gap:.2f}"]
