"""Answers an SMT-LIB file of CBMC's, with its one `check-sat` and the `get-value` commands after that.

The arguments are the two times that `decide` takes, and last the file.
"""

import os
import re
import sys
from pathlib import Path

import z3

from verijury.c.invariants.solver.decide import decide

_ASKED = re.compile(r"^\(get-value \((.*)\)\)$", re.MULTILINE)


def answer(text: str, seconds: float, for_products: float) -> str:
    problem, _, questions = text.partition("\n(check-sat)\n")
    if not questions:
        return "unknown"
    names = _ASKED.findall(questions)
    terms = list(z3.parse_smt2_string("\n".join([problem, *(f"(assert (= {name} {name}))" for name in names)])))
    count = len(terms) - len(names)
    values = decide(z3.And(*terms[:count]), [term.arg(0) for term in terms[count:]], seconds, for_products)
    if values is None:
        return "unsat"
    return "\n".join(["sat", *(f"(({name} {value.sexpr()}))" for name, value in zip(names, values, strict=True))])


if __name__ == "__main__":
    z3.z3.Z3_DEBUG = False
    print(answer(Path(sys.argv[-1]).read_text("latin-1"), float(sys.argv[1]), float(sys.argv[2])), flush=True)
    os._exit(0)
