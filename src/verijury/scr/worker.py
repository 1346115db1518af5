"""The process in which Z3 and the random walks run. It writes each result at once, so a limit loses none.

Its arguments are two files of the scratch folder: the job, and where the results go.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from typing import Any

from verijury.scr.answers import Hint
from verijury.scr.machine import Machine
from verijury.scr.spec import Spec


def results(job: str, spec: Spec, terms: dict[str, Any]) -> Iterator[Any]:
    if job == "search":
        from verijury.scr.walks import search

        for name, found in search(Machine(spec), terms["names"], terms["seed"]):
            yield name, Hint(found) if isinstance(found, str) else found
            if terms["one"] and not isinstance(found, str):
                break
        return
    import z3

    from verijury.scr.smt.encoding import SolverGaveUp

    z3.z3.Z3_DEBUG = False
    try:
        yield from _by_z3(job, spec, terms)
    except SolverGaveUp as why:
        yield Hint(f"Z3 gave up: {why}")


def _by_z3(job: str, spec: Spec, terms: dict[str, Any]) -> Iterator[Any]:
    from verijury.scr.smt import check, induction, pdr

    if job == "induction":
        yield from induction.prove(Machine(spec), terms["names"], terms["proved"])
    elif job == "pdr":
        yield from pdr.decide(Machine(spec), terms["names"], terms["proved"], terms["seconds"])
    elif job == "invariants":
        yield from induction.Induction(Machine(spec)).invariants([claim.state for claim in spec.assertions])
    elif job == "unreachable":
        yield from induction.never_happen(Machine(spec), terms["claims"])
    else:
        checker = check.Checker(spec)
        yield from checker.flaws()
        yield checker.can_start()


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as given, open(sys.argv[2], "wb", buffering=0) as sink:
        for result in results(*pickle.load(given)):
            sink.write(pickle.dumps(result))
    os._exit(0)
