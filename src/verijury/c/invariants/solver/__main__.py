"""Answers an SMT-LIB file of CBMC's, with its one `check-sat` and the `get-value` commands after that.

The arguments are the two times that `decide` takes, and then CBMC's own, of which the last is the file.
"""

import os
import re
import sys
import traceback
from pathlib import Path

import z3

from verijury.c.invariants.giving_up import is_giving_up
from verijury.c.invariants.solver.decide import decide
from verijury.c.invariants.solver.protocol import fault_response

_GET_VALUE = re.compile(r"^\(get-value \((.*)\)\)$", re.MULTILINE)


def answer(script: str, seconds: float, seconds_for_products: float) -> str:
    problem, _, questions = script.partition("\n(check-sat)\n")
    if not questions:
        return "unknown"
    names = _GET_VALUE.findall(questions)
    # Z3's parser returns only assertions, so each term whose value is asked for goes into a trivial one.
    carriers = [f"(assert (= {name} {name}))" for name in names]
    try:
        assertions = list(z3.parse_smt2_string("\n".join([problem, *carriers])))
    except z3.Z3Exception:
        # CBMC has written something that Z3 does not accept.
        return "unknown"
    problem_size = len(assertions) - len(carriers)
    asked = [carrier.arg(0) for carrier in assertions[problem_size:]]
    values = decide(z3.And(*assertions[:problem_size]), asked, seconds, seconds_for_products)
    if values is None:
        return "unsat"
    return "\n".join(["sat", *(f"(({name} {value.sexpr()}))" for name, value in zip(names, values, strict=True))])


def response(arguments: list[str]) -> str:
    """What CBMC is told, even if the solver gives up or has an internal fault."""
    seconds, seconds_for_products, *_, file = arguments
    try:
        return answer(Path(file).read_text("latin-1"), float(seconds), float(seconds_for_products))
    except Exception as error:
        return "unknown" if is_giving_up(error) else fault_response(traceback.format_exc())


if __name__ == "__main__":
    # Without this, Z3's Python layer checks the arguments of every call.
    z3.z3.Z3_DEBUG = False
    print(response(sys.argv[1:]), flush=True)
    # CBMC is waiting, so the terms are not freed one by one.
    os._exit(0)
