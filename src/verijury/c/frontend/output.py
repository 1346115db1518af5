"""From a tree of core C to what a prover is given: its text, and what the guards find in it."""

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.guards import findings
from verijury.c.frontend.native_printer import NativePrinter
from verijury.c.frontend.printer import Printer
from verijury.c.frontend.protocol import PRIMITIVES, Core, Options
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Gap, Unit


def as_core(unit: Unit, endless: Gap | None, options: Options) -> Core:
    printer = (NativePrinter if options.is_native else Printer)(unit, options.sites, options.is_for_reading)
    lines = printer.lines()
    survey = Survey(unit, printer.functions, Effects(unit, options.error_function), endless)
    return Core(
        "\n".join([line for line, _ in lines]) + "\n",
        [at for _, at in lines] if options.is_for_reading or options.is_native else [],
        list(printer.readers.values()),
        printer.gaps,
        findings(survey),
        [function.name for function in unit.functions.values() if function.is_addressed],
        survey.given_functions(),
        survey.largest_object(),
        survey.longest_array_in_a_union(),
        sorted(PRIMITIVES.intersection(survey.externals)),
    )
