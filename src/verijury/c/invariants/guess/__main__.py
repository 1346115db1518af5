"""Reads the files of `protocol.py` in the working folder, and prints an `Answer` as JSON."""

import json
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from verijury.c.invariants.candidates import candidate_at, term_at
from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.giving_up import is_giving_up
from verijury.c.invariants.guess.guesser import Guesser, Method
from verijury.c.invariants.guess.model import TooLarge
from verijury.c.invariants.guess.protocol import GAVE_UP, JOB_FILE, SAMPLES_FILE, TREE_FILE, Answer, Job, Placed
from verijury.c.invariants.guess.spelling import spelled
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.exchange import encoded
from verijury.c.invariants.terms.expression import Expr, Unreadable

#: The methods in the order in which they are tried, each with its share of the time that is left.
_SHARES = {Method.LEAN: 0.9, Method.PLAIN: 0.85, Method.THOROUGH: 0.6, Method.HORN: 0.9}
#: Queries about arrays are slow, so a method that is cut short there leaves too little for the next one anyway.
_SHARE_WITH_CELLS = 0.9
#: The final choice among the candidates gets so many seconds even if the time is used up.
_FINISHING_SECONDS = 0.3
_RECURSION_LIMIT = 20_000


def answer(job: Job, tree: bytes, samples: bytes) -> Answer:
    plan = Plan(Unit(tree), job.property_name)
    try:
        guesser = Guesser(plan, job.property_name, samples, _hints(job, plan), _required(job, plan), job.is_last)
    except TooLarge:
        return Answer()
    for method, share in _SHARES.items():
        if guesser.is_worth_trying(method):
            seconds_left = job.seconds - time.process_time()
            guesser.attempt(method, seconds_left * (_SHARE_WITH_CELLS if guesser.has_cells else share))
            print(f"{method.value} ends at {time.process_time():.2f} s, proved: {guesser.is_proved}", file=sys.stderr)
    guesser.finish(max(_FINISHING_SECONDS, job.seconds - time.process_time()))
    return _answer_of(guesser)


def _hints(job: Job, plan: Plan) -> dict[CutPoint, list[Expr]]:
    hints: dict[CutPoint, list[Expr]] = defaultdict(list)
    for number, data in job.hints:
        cut = plan.cuts[number]
        with suppress(Unreadable):
            hints[cut].append(term_at(plan, cut, data))
    return hints


def _required(job: Job, plan: Plan) -> dict[CutPoint, list[Expr]]:
    required: dict[CutPoint, list[Expr]] = defaultdict(list)
    for number, data in job.required:
        cut = plan.cuts[number]
        required[cut].append(candidate_at(plan, cut, term_at(plan, cut, data)).guarded)
    return required


def _answer_of(guesser: Guesser) -> Answer:
    candidates: list[Placed] = []
    for cut, clauses in guesser.clauses.items():
        candidates += [(cut.number, encoded(spelled(clause))) for clause in clauses]
    instances = []
    for cut, its_instances in guesser.instances.items():
        instances += [(cut.number, list(map(encoded, instance))) for instance in its_instances]
    was_hurried = guesser.was_hurried and not guesser.is_proved
    return Answer(candidates, instances, guesser.is_proved, guesser.is_exact, was_hurried)


def main() -> None:
    sys.setrecursionlimit(_RECURSION_LIMIT)
    job = Job(**json.loads(Path(JOB_FILE).read_bytes()))
    try:
        guessed = answer(job, Path(TREE_FILE).read_bytes(), Path(SAMPLES_FILE).read_bytes())
    except Exception as error:
        if not is_giving_up(error):
            raise
        print(f"it gives up: {error!r}", file=sys.stderr)
        sys.exit(GAVE_UP)
    print(json.dumps(guessed._asdict()))


if __name__ == "__main__":
    main()
