"""Each back end with each encoding, as a verifier."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from verijury.contracts.names import CONTRACTS
from verijury.contracts.options import ARRAY_ENCODINGS, TRIGGER_LEVELS, ContractOptions
from verijury.contracts.tools import BOOGIE, JAVA, VIPER
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Proof
from verijury.core.options import BaseOptions
from verijury.core.verdict import Undecided
from verijury.jury.verifier import Verifier

if TYPE_CHECKING:
    from verijury.contracts.task import ContractTask, Encoding

#: A variant that loops endlessly gets so many times as long as one that does not took to fail.
_FOR_A_LOOP = 1.2


class Variant(Verifier["ContractTask"]):
    """What it leaves open, the options `arrays` and `triggers` decide."""

    language = CONTRACTS
    tool = VIPER

    def __init__(self, back_end: str, arrays: str | None = None, triggers: str | None = None) -> None:
        self.back_end, self.arrays, self.triggers = back_end, arrays, triggers
        self.name = "-".join(filter(None, (back_end, arrays, triggers and ("t" * triggers.isdigit() + triggers))))
        self.required_tools = (JAVA, BOOGIE) if back_end == "carbon" else (JAVA,)

    def encoding(self, options: BaseOptions) -> "Encoding":
        from verijury.contracts.task import Encoding

        chosen = ContractOptions.of(options)
        return Encoding(self.arrays or chosen.arrays or "domain", self.triggers or str(chosen.triggers or 0))

    def warm_up(self, context: Context) -> None:
        from verijury.contracts.backend.pool import JVMS

        with suppress(Undecided), JVMS.taken(context):
            pass

    def verify(self, task: "ContractTask", context: Context) -> Proof | Counterexample:
        from verijury.contracts.backend.run import run_viper
        from verijury.contracts.findings import answer_of, check_open
        from verijury.contracts.obligations import Obligations

        check_open(task)
        started, encoding = time.monotonic(), self.encoding(context.workspace.options)
        listing = task.listing(encoding)
        context.spent("front_end", time.monotonic() - started)
        loops = task.loops_endlessly(encoding)
        if loops and task.failed_in is not None and context.workspace.options.use is None:
            context = context.within(context.budget.part(_FOR_A_LOOP * task.failed_in))
        report = run_viper(self.back_end, listing.text, task.flags, context, task.extras(self.back_end))
        answer = answer_of(task, self.back_end, encoding, report)
        if isinstance(answer, Proof) and report.outline:
            Obligations(task, self.back_end, listing, report.outline, context).check()
        if isinstance(answer, Counterexample) and not loops:
            task.failed_in = max(task.failed_in or 0, time.monotonic() - started)
        return answer


def _all() -> tuple[Variant, ...]:
    """In the order in which `auto` tries them: the best first, and then those that differ most from it."""
    every = [
        Variant(back_end, arrays, triggers)
        for arrays in (None, *ARRAY_ENCODINGS[1:])
        for triggers in (None, TRIGGER_LEVELS[-1], *TRIGGER_LEVELS[1:-1])
        for back_end in ("silicon", "carbon")
    ]
    first = ("silicon", "silicon-minimal", "carbon", "carbon-minimal", "silicon-sequence")
    return tuple(sorted(every, key=lambda one: (*first, one.name).index(one.name)))


VARIANTS = _all()


def worth_running(
    task: "ContractTask", verifiers: Sequence[Verifier[Any]], options: ContractOptions
) -> list[Verifier[Any]]:
    """Of the default jury, the variants that the options allow and whose Viper no earlier one has.

    If a quantifier loops endlessly, `auto` starts with those that have triggers against it.
    """
    if options.use is not None:
        return list(verifiers)
    distinct: dict[tuple[str, str], Variant] = {}
    for one in (one for one in verifiers if isinstance(one, Variant)):
        if not (one.arrays and options.arrays) and not (one.triggers and options.triggers is not None):
            with suppress(Undecided):
                distinct.setdefault((one.back_end, task.listing(one.encoding(options)).text), one)
    ordered = sorted(distinct.values(), key=lambda one: task.loops_endlessly(one.encoding(options)))
    return [*ordered] or [*verifiers[:1]]
