"""The comparison of Beyer, Kanav and Richter on a table of results, as a table in Markdown.

    python benchmarks/portfolios.py benchmarks/results/selection

Each verifier is alone first. The subsets of 2, 3, 4 and all are those that solve most between them.
Sequence and race are simulated within the table's CPU limit, and selection is cross-validated.
"""

import argparse
from typing import Any

import verijury

SELECTORS = ("hardness", "default")


def cell(solved: int, wrong: int) -> str:
    return f"{solved} ({wrong} wrong)" if wrong else str(solved)


def selector_cell(figures: dict[str, Any]) -> str:
    """On random folds, and with whole families held out."""
    usual = cell(figures["solved"], figures["wrong"])
    unseen = cell(figures["solved_unseen_families"], figures["wrong_unseen_families"])
    return f"{usual} / {unseen}"


def print_each_alone(table: verijury.Table) -> None:
    print("| Alone | Solved | Proofs | Alarms | Wrong | Score | CPU time |\n" + "|---" * 7 + "|")
    for name, column in table.columns.items():
        runs = [run for run in column if run]
        solved = [run for run in runs if run.solved]
        proofs = sum(run.verdict is verijury.Verdict.TRUE for run in solved)
        alarms = len(solved) - proofs
        wrong = sum(run.category is verijury.Category.WRONG for run in runs)
        score = sum(run.score for run in runs)
        seconds = sum(run.cpu_time or 0 for run in runs)
        print(f"| `{name}` | {len(solved)} | {proofs} | {alarms} | {wrong} | {score} | {seconds:,.0f} s |")


def print_subsets(table: verijury.Table) -> None:
    print("| Verifiers | Any of them | Sequence | Race | `hardness` | `default` |\n" + "|---" * 6 + "|")
    for subset in verijury.simulate(table)["subsets"]:
        if subset["size"] in (2, 3, 4, len(table.columns)):
            selected = verijury.evaluate(table, use=subset["members"], selectors=SELECTORS)["selectors"]
            cells = [cell(subset[kind]["solved"], subset[kind]["wrong"]) for kind in ("sequence", "parallel")]
            cells += [selector_cell(figures) for figures in selected.values()]
            print(f"| {', '.join(subset['members'])} | {subset['solved']} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    table = verijury.read_results(parser.parse_args().source)
    print_each_alone(table)
    print()
    print_subsets(table)


if __name__ == "__main__":
    main()
