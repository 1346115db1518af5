"""Reads `job.json`, `tree` and `rows` in the working folder, and prints its guesses as JSON."""

import json
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from verijury.c.invariants.facts import fact_of, term_at
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.guess.guesser import Guesser
from verijury.c.invariants.guess.model import TooLarge
from verijury.c.invariants.guess.spelling import spelled
from verijury.c.invariants.plan import Cut, Plan
from verijury.c.invariants.terms.exchange import encoded
from verijury.c.invariants.terms.expression import Expr, Unreadable

#: Of the time that is left, what each method may take.
_SHARES = {"lean": 0.9, "plain": 0.85, "thorough": 0.6, "horn": 0.9}


def answer(job: dict[str, Any], tree: bytes, rows: bytes) -> dict[str, Any]:
    plan = Plan(Unit(tree), job["property"])
    hints: dict[Cut, list[Expr]] = defaultdict(list)
    required: dict[Cut, list[Expr]] = defaultdict(list)
    for number, data in job["hints"]:
        with suppress(Unreadable):
            hints[plan.cuts[number]].append(term_at(plan, plan.cuts[number], data))
    for number, data in job["required"]:
        cut = plan.cuts[number]
        required[cut].append(fact_of(plan, cut, term_at(plan, cut, data)).meaning)
    guesser = Guesser(plan, job["property"], rows, hints, required, job["is_last"])
    for method, share in _SHARES.items():
        if not guesser.is_proved and (method in ("lean", "plain") or not guesser.is_nonlinear or job["is_last"]):
            guesser.attempt(method, (0.9 if guesser.has_cells else share) * (job["seconds"] - time.process_time()))
            print(f"{method} ends at {time.process_time():.2f} s, proved: {guesser.is_proved}", file=sys.stderr)
    guesser.finish(max(0.3, job["seconds"] - time.process_time()))
    return {
        "facts": [[cut.number, encoded(spelled(one))] for cut, own in guesser.facts.items() for one in own],
        "instances": [
            [cut.number, list(map(encoded, terms))] for cut, own in guesser.instances.items() for terms in own
        ],
        "is_proved": guesser.is_proved,
        "is_exact": guesser.is_exact,
        "was_hurried": guesser.was_hurried and not guesser.is_proved,
    }


if __name__ == "__main__":
    sys.setrecursionlimit(20_000)
    try:
        job, tree, rows = (Path(name).read_bytes() for name in ("job.json", "tree", "rows"))
        print(json.dumps(answer(json.loads(job), tree, rows)))
    except TooLarge:
        print(json.dumps({"facts": [], "instances": [], "is_proved": False, "is_exact": False, "was_hurried": False}))
