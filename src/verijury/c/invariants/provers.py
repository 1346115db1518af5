"""CBMC and ESBMC, set up for cut programs."""

import copy
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Self

from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Core
from verijury.c.invariants.facts import READABLE
from verijury.c.invariants.transform import FORGET, FORGET_ARRAY
from verijury.c.task import CTask
from verijury.c.verifiers.builtin import BuiltIn
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.esbmc import Esbmc
from verijury.c.verifiers.eva import Eva
from verijury.c.verifiers.prover import Claim
from verijury.c.verifiers.source import bodyless_name
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Exit

_ARGUMENT = "void *p"
#: The least that the solver gives each of its ways to decide a formula.
_SECONDS, _BRIEFLY = 1.5, 0.6


class CutProver(BuiltIn):
    """It reads the core C of a cut program in the place of its task's own."""

    _cut: Core

    def reading(self, core: Core) -> Self:
        other = copy.copy(self)
        other._cut = core
        return other

    def core(self, program: Program, task: CTask, context: Context) -> Core:
        return self._cut


class CutCbmc(CutProver, Cbmc):
    additions = f"""
void {bodyless_name(FORGET)}({_ARGUMENT}) {{ __CPROVER_havoc_object(p); }}
void {bodyless_name(FORGET_ARRAY)}({_ARGUMENT}) {{ __CPROVER_havoc_object(p); }}
int {bodyless_name(READABLE)}({_ARGUMENT}, long long index, long long size) {{
  long long start = (long long) __CPROVER_POINTER_OFFSET(p) + index * size;
  return index > -(1LL << 32) && index < 1LL << 32 && __CPROVER_r_ok(p, 0) && start >= 0
    && start + size <= (long long) __CPROVER_OBJECT_SIZE(p);
}}"""

    def __init__(self) -> None:
        """A cut loop ends by itself. The larger bound is for short loops that stay."""
        self._bounds = (6, 25)


class CbmcWithZ3(CutCbmc):
    """For arrays, which CBMC's own solver spells out, and for products, which no solver decides bit by bit."""

    def __init__(self, has_products: bool, is_patient: bool) -> None:
        super().__init__()
        self._has_products, self._is_patient = has_products, is_patient

    def execute(
        self,
        arguments: Sequence[str],
        files: Mapping[str, bytes],
        task: CTask,
        context: Context,
        environment: Mapping[str, str] | None = None,
    ) -> Exit:
        with scratch_folder(task.scratch) as folder:
            solver = folder / "z3"
            seconds = max(_SECONDS, context.budget.left / 4)
            for_products = (seconds if self._is_patient else _BRIEFLY) * self._has_products
            words = [sys.executable, "-P", "-m", f"{__package__}.solver", seconds, for_products]
            solver.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
            solver.chmod(0o700)
            settings = {"TMPDIR": "."}
            settings["PATH"] = os.pathsep.join([str(folder), os.environ.get("PATH", os.defpath)])
            return super().execute(["--z3", *arguments], files, task, context, {**(environment or {}), **settings})


class CutEva(CutProver, Eva):
    """It is only asked for ranges."""


class CutEsbmc(CutProver, Esbmc):
    """It can forget only a named array of fixed size."""

    additions = f"""
void __ESBMC_init_object(void *);
void {bodyless_name(FORGET_ARRAY)}({_ARGUMENT}) {{ __ESBMC_init_object(p); }}"""

    def __init__(self, has_matrices: bool) -> None:
        self._has_matrices = has_matrices

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        """It lets an index run from one row of a matrix into another, while the facts were chosen for separate rows."""
        claim = super().analyse(program, task, context)
        if claim.method is None and self._has_matrices:
            raise Undecided(Reason.INCONCLUSIVE, "its alarm may come from an index that leaves its row")
        return claim
