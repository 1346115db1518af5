"""Each back end with each encoding, as a verifier."""

import itertools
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
#: `auto` tries these first: the best, and then those that differ most from it.
_FIRST_VARIANTS = ("silicon", "silicon-minimal", "carbon", "carbon-minimal", "silicon-sequence")


class Variant(Verifier["ContractTask"]):
    """What it leaves open, the options `arrays` and `triggers` decide."""

    language = CONTRACTS
    tool = VIPER

    def __init__(self, back_end: str, arrays: str | None = None, triggers: str | None = None) -> None:
        self.back_end = back_end
        self.arrays = arrays
        self.triggers = triggers
        self.name = back_end
        if arrays:
            self.name += f"-{arrays}"
        if triggers:
            self.name += f"-t{triggers}" if triggers.isdigit() else f"-{triggers}"
        self.required_tools = (JAVA, BOOGIE) if back_end == "carbon" else (JAVA,)

    def encoding(self, options: BaseOptions) -> "Encoding":
        from verijury.contracts.task import Encoding

        chosen = ContractOptions.of(options)
        return Encoding(self.arrays or chosen.arrays or "domain", self.triggers or str(chosen.triggers or 0))

    def is_allowed_by(self, options: ContractOptions) -> bool:
        """Whether it leaves open all that the options pin."""
        return not (self.arrays and options.arrays) and not (self.triggers and options.triggers is not None)

    def warm_up(self, context: Context) -> None:
        from verijury.contracts.backend.pool import JVMS

        with suppress(Undecided), JVMS.taken(context):
            pass

    def verify(self, task: "ContractTask", context: Context) -> Proof | Counterexample:
        from verijury.contracts.backend.run import run_viper
        from verijury.contracts.findings import answer_of, check_open
        from verijury.contracts.obligations import Obligations

        check_open(task)
        started = time.monotonic()
        encoding = self.encoding(context.workspace.options)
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
    """In the order in which `auto` tries them. None stands for the default of an option."""
    array_choices = (None, *ARRAY_ENCODINGS[1:])
    trigger_choices = (None, TRIGGER_LEVELS[-1], *TRIGGER_LEVELS[1:-1])
    variants = {}
    for arrays, triggers, back_end in itertools.product(array_choices, trigger_choices, ("silicon", "carbon")):
        variant = Variant(back_end, arrays, triggers)
        variants[variant.name] = variant
    first = [variants.pop(name) for name in _FIRST_VARIANTS]
    return (*first, *variants.values())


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
    for variant in verifiers:
        if isinstance(variant, Variant) and variant.is_allowed_by(options):
            with suppress(Undecided):
                viper = task.listing(variant.encoding(options)).text
                distinct.setdefault((variant.back_end, viper), variant)
    if not distinct:
        # No encoding can express the program. One variant runs, to say so.
        return list(verifiers[:1])
    return [*sorted(distinct.values(), key=lambda variant: task.loops_endlessly(variant.encoding(options)))]
