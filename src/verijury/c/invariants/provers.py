"""CBMC, ESBMC and Eva, set up for cut programs."""

import copy
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Self

from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Core
from verijury.c.invariants.rewriting import READABLE
from verijury.c.invariants.solver.protocol import reported_fault
from verijury.c.invariants.transform import HAVOC_ARRAY, HAVOC_OBJECT
from verijury.c.task import CTask
from verijury.c.verifiers.builtin import BuiltIn
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.esbmc import Esbmc
from verijury.c.verifiers.eva import Eva
from verijury.c.verifiers.prover import Claim
from verijury.c.verifiers.source import bodyless_name
from verijury.core.actor import Context
from verijury.core.faults import internal_fault
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Exit

#: The solver's time limits are multiples of this share of the time that is left, or of the least number of seconds.
_SOLVER_SHARE, _LEAST_SOLVER_SECONDS = 0.25, 1.5
#: The seconds that take their place in an impatient attempt, once algebra has failed on a product.
_IMPATIENT_SECONDS = 0.6


class CutProver(BuiltIn):
    """It reads the core C of a cut program in the place of its task's own."""

    _cut_program: Core

    def reading(self, core: Core) -> Self:
        prover = copy.copy(self)
        prover._cut_program = core
        return prover

    def core(self, program: Program, task: CTask, context: Context) -> Core:
        return self._cut_program


class CutCbmc(CutProver, Cbmc):
    # The limits on `index` keep its product with `size` from wrapping into the object.
    additions = f"""
void {bodyless_name(HAVOC_OBJECT)}(void *p) {{ __CPROVER_havoc_object(p); }}
void {bodyless_name(HAVOC_ARRAY)}(void *p) {{ __CPROVER_havoc_object(p); }}
int {bodyless_name(READABLE)}(void *p, long long index, long long size) {{
  long long start = (long long) __CPROVER_POINTER_OFFSET(p) + index * size;
  return index > -(1LL << 32) && index < 1LL << 32 && __CPROVER_r_ok(p, 0) && start >= 0
    && start + size <= (long long) __CPROVER_OBJECT_SIZE(p);
}}"""

    def __init__(self) -> None:
        # A cut loop ends by itself within the first bound. The second is for short loops that stay.
        self._bounds = (6, 25)


class CbmcWithZ3(CutCbmc):
    """For arrays, which CBMC's own solver spells out, and for products, which no solver decides bit by bit.

    With `--z3`, CBMC runs whatever is called `z3` on its `PATH`. That is a script that starts the package `solver`.
    """

    def __init__(self, *, has_products: bool, is_patient: bool) -> None:
        super().__init__()
        self._has_products = has_products
        self._is_patient = is_patient

    def execute(
        self,
        arguments: Sequence[str],
        files: Mapping[str, bytes],
        task: CTask,
        context: Context,
        environment: Mapping[str, str] | None = None,
    ) -> Exit:
        with scratch_folder(task.scratch) as folder:
            script = folder / "z3"
            script.write_text(f'#!/bin/sh\nexec {shlex.join(self._solver_command(context))} "$@"\n')
            script.chmod(0o700)
            variables = {
                **(environment or {}),
                # CBMC writes its formula to a temporary file, and may write only in its working folder.
                "TMPDIR": ".",
                "PATH": os.pathsep.join([str(folder), os.environ.get("PATH", os.defpath)]),
            }
            result = super().execute(["--z3", *arguments], files, task, context, variables)
        if traceback := reported_fault(result.text):
            raise internal_fault(traceback, context)
        return result

    def _solver_command(self, context: Context) -> list[str]:
        seconds = max(_LEAST_SOLVER_SECONDS, context.budget.left * _SOLVER_SHARE)
        seconds_for_products = 0.0
        if self._has_products:
            seconds_for_products = seconds if self._is_patient else _IMPATIENT_SECONDS
        # `-P` keeps the working folder off Python's path.
        return [sys.executable, "-P", "-m", f"{__package__}.solver", str(seconds), str(seconds_for_products)]


class CutEva(CutProver, Eva):
    """It is only asked for ranges."""


class CutEsbmc(CutProver, Esbmc):
    """The only object that it can havoc is a named array of fixed size."""

    additions = f"""
void __ESBMC_init_object(void *);
void {bodyless_name(HAVOC_ARRAY)}(void *p) {{ __ESBMC_init_object(p); }}"""

    def __init__(self, *, has_matrices: bool) -> None:
        self._has_matrices = has_matrices

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        """ESBMC lets an index run from one row of a matrix into the next, but the guesser keeps the rows apart."""
        claim = super().analyse(program, task, context)
        if claim.method is None and self._has_matrices:
            raise Undecided(Reason.INCONCLUSIVE, "its alarm may come from an index that leaves its row")
        return claim
