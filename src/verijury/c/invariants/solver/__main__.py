"""Answers an SMT-LIB file of CBMC's, with its one `check-sat` and the `get-value` commands after that."""

import os
import re
import sys
from pathlib import Path

import z3

from verijury.c.invariants.solver.decide import decide

_ASKED = re.compile(r"^\(get-value \((.*)\)\)$", re.MULTILINE)


def answer(text: str, seconds: float) -> str:
    problem, _, questions = text.partition("\n(check-sat)\n")
    names = _ASKED.findall(questions)
    terms = list(z3.parse_smt2_string("\n".join([problem, *(f"(assert (= {name} {name}))" for name in names)])))
    count = len(terms) - len(names)
    if not questions or (model := decide(z3.And(*terms[:count]), seconds)) is None:
        return "unsat" if questions else "unknown"
    values = (f"(({name} {model(term.arg(0)).sexpr()}))" for name, term in zip(names, terms[count:], strict=True))
    return "\n".join(["sat", *values])


if __name__ == "__main__":
    print(answer(Path(sys.argv[-1]).read_text("latin-1"), float(os.environ.get("VERIJURY_SECONDS", 2))), flush=True)
    os._exit(0)
