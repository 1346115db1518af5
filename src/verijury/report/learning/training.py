"""What `train` and `evaluate` print."""

from collections.abc import Iterator

from verijury.bench.summary import Json
from verijury.report.escaping import joined
from verijury.report.results.wording import counted, grid, remarks

_UNSEEN = "_unseen_families"
_Row = list[str | float | None]


def describe_training(answer: Json) -> str:
    sizes = f"{counted(answer['tasks'], 'task')} and {counted(answer['features'], 'feature')}"
    lines = [f"The {answer['selector']} model is in {answer['model']}. It has {sizes}."]
    lines.append(f"Verifiers: {', '.join(answer['verifiers'])}")
    if answer["trained"] != answer["verifiers"]:
        lines.append(f"Trained now: {', '.join(answer['trained']) or 'none'}")
    return joined([*lines, *(_mux(answer) if answer["mux"] else ()), *remarks(answer["notes"])])


def _mux(answer: Json) -> Iterator[str]:
    report = answer["mux"]
    yield from (
        "",
        f"Correlation with each verifier's time, on {counted(report['training_tasks'], 'task')} (MUX, table 5):",
    )
    rows = ([name, *(f"{value:.2f}" for value in values)] for name, values in report["correlations"].items())
    yield from grid([["Feature", *answer["verifiers"]], *rows])
    if any(max(map(abs, values)) <= report["threshold"] for values in report["correlations"].values()):
        yield f"Those below {report['threshold']:g} are features of the property, or among the best five."
    tasks = counted(report["validation_tasks"], "validation task")
    yield from ("", f"The best of {report['problems']} problems for each method, on {tasks} (MUX, table 6):")
    methods: list[_Row] = [
        [name + " *" * (name == report["winner"]), *_totals(one), f"{one['choice']} ({one['setting']})"]
        for name, one in report["methods"].items()
    ]
    baselines: list[_Row] = [["Single best", *_totals(report["single_best"]), answer["verifiers"][0]]]
    baselines.append(["Optimal", *_totals(report["optimal"]), ""])
    titles = ["Method", "Time (s)" if answer["cpu_limit"] else "Cost", "Timeouts", "Wrong", "Chooses"]
    yield from grid([titles, *methods, *baselines], texts=(0, 4))
    yield "* is the model."


def _totals(figures: Json) -> list[float]:
    return [figures["time"], figures["timeouts"], figures["wrong"]]


def describe_evaluation(answer: Json) -> str:
    limit = f", at {answer['cpu_limit']:g} s each" if answer["cpu_limit"] else ""
    lines = [f"{counted(answer['tasks'], 'task')} by {counted(len(answer['verifiers']), 'verifier')}{limit}"]
    folds = f"The source's {answer['folds']} folds:" if answer["given_folds"] else f"{answer['folds']} random folds:"
    lines += ["", folds, *_comparison(answer, "")]
    if answer["fixed_schedule"][f"solved{_UNSEEN}"] is not None:
        lines += ["", f"Whole families held out, of {answer['families']}:", *_comparison(answer, _UNSEEN)]
    cost = (
        [f"A selector pays {answer['feature_cost']:.3g} s a task for its features."] if answer["feature_cost"] else []
    )
    return joined([*lines, *remarks([*cost, *answer["notes"]])])


def _comparison(answer: Json, suffix: str) -> Iterator[str]:
    def row(name: str, figures: Json, ending: str = "") -> _Row:
        gap = figures.get(f"gap_closed{ending}")
        return [
            name,
            *(figures[key + ending] for key in ("solved", "wrong", "cost")),
            "" if gap is None else f"{gap:.2f}",
        ]

    learned = {
        "single best of the other folds": answer["trained_single_best"],
        "fixed schedule": answer["fixed_schedule"],
    }
    rows = [row(name, figures, suffix) for name, figures in (learned | answer["selectors"]).items()]
    single = row(f"single best ({answer['single_best']['verifier']})", answer["single_best"])
    titles = ["", "Solved", "Wrong", answer["measure"] if answer["cpu_limit"] else "Share unsolved", "Gap closed"]
    return grid([titles, single, *rows, row("virtual best", answer["virtual_best"])])
