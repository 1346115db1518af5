"""Reads `job.json` and `rows` in the working folder, and prints its guesses as JSON."""

import json
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from verijury.c.analysis.program import Program
from verijury.c.invariants.facts import fact_of
from verijury.c.invariants.guess.guesser import Guesser
from verijury.c.invariants.guess.model import TooLarge
from verijury.c.invariants.guess.spelling import spelled
from verijury.c.invariants.plan import Cut, Plan
from verijury.c.tree.expression import Expr, Unreadable
from verijury.c.tree.printing import printed
from verijury.c.tree.unit import Unit

#: Of the time that is left, what each method may take.
_SHARES = {"lean": 0.9, "plain": 0.85, "thorough": 0.6, "horn": 0.9}


def answer(job: dict[str, Any], rows: bytes) -> dict[str, Any]:
    unit = Unit(Program(job["text"], job["error_function"]), job["data_model"])
    plan = Plan(unit, job["property"], tuple(map(tuple, job["asked"])))
    hints: dict[Cut, list[Expr]] = defaultdict(list)
    required: dict[Cut, list[Expr]] = defaultdict(list)
    for number, text in job["hints"]:
        with suppress(Unreadable):
            hints[plan.cuts[number]].append(fact_of(plan, plan.cuts[number], text).claim)
    for number, text in job["required"]:
        required[plan.cuts[number]].append(fact_of(plan, plan.cuts[number], text).meaning)
    guesser = Guesser(plan, job["property"], rows, hints, required, job["is_last"])
    for method, share in _SHARES.items():
        if not guesser.is_proved and (method in ("lean", "plain") or not guesser.is_nonlinear or job["is_last"]):
            guesser.attempt(method, (0.9 if guesser.has_cells else share) * (job["seconds"] - time.process_time()))
            print(f"{method} ends at {time.process_time():.2f} s, proved: {guesser.is_proved}", file=sys.stderr)
    guesser.finish(max(0.3, job["seconds"] - time.process_time()))
    return {
        "facts": [[cut.number, spelled(one)] for cut, own in guesser.facts.items() for one in own],
        "instances": [
            [cut.number, list(map(printed, terms))] for cut, own in guesser.instances.items() for terms in own
        ],
        "is_proved": guesser.is_proved,
        "is_exact": guesser.is_exact,
        "was_hurried": guesser.was_hurried and not guesser.is_proved,
    }


if __name__ == "__main__":
    sys.setrecursionlimit(20_000)
    try:
        print(json.dumps(answer(json.loads(Path("job.json").read_bytes()), Path("rows").read_bytes())))
    except TooLarge:
        print(json.dumps({"facts": [], "instances": [], "is_proved": False, "is_exact": False, "was_hurried": False}))
