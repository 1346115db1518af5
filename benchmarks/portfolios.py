"""The comparison of Beyer, Kanav and Richter on a table of results, as a table in Markdown.

    python benchmarks/portfolios.py benchmarks/results/selection

Each verifier is alone first. The subsets of 2, 3, 4 and all are those that solve most between them.
Sequence and race are simulated within the table's CPU limit, and selection is cross-validated.
"""

import argparse

import verijury

SELECTORS = ("hardness", "default")


def cell(solved: int, wrong: int) -> str:
    return f"{solved}" + f" ({wrong} wrong)" * bool(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    table = verijury.read_results(parser.parse_args().source)
    print("| Alone | Solved | Proofs | Alarms | Wrong | Score | CPU time |\n" + "|---" * 7 + "|")
    for name, column in table.columns.items():
        runs = [run for run in column if run]
        solved = [run for run in runs if run.solved]
        proofs = sum(run.verdict is verijury.Verdict.TRUE for run in solved)
        wrong = sum(run.category is verijury.Category.WRONG for run in runs)
        seconds, score = sum(run.cpu_time or 0 for run in runs), sum(run.score for run in runs)
        print(
            f"| `{name}` | {len(solved)} | {proofs} | {len(solved) - proofs} | {wrong} | {score} | {seconds:,.0f} s |"
        )
    print("\n| Verifiers | Any of them | Sequence | Race | `hardness` | `default` |\n" + "|---" * 6 + "|")
    for subset in verijury.simulate(table)["subsets"]:
        if subset["size"] in (2, 3, 4, len(table.columns)):
            selected = verijury.evaluate(table, use=subset["members"], selectors=SELECTORS)["selectors"]
            cells = [cell(subset[kind]["solved"], subset[kind]["wrong"]) for kind in ("sequence", "parallel")]
            cells += [
                " / ".join(cell(own[f"solved{end}"], own[f"wrong{end}"]) for end in ("", "_unseen_families"))
                for own in selected.values()
            ]
            print(f"| {', '.join(subset['members'])} | {subset['solved']} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
