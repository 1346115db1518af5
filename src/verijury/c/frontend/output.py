"""From a tree of core C to what a prover is given: its text, and what the guards find in it."""

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.guards import findings
from verijury.c.frontend.printer import Printer
from verijury.c.frontend.protocol import PRIMITIVES, Core, Options
from verijury.c.frontend.survey import Survey, given_functions
from verijury.c.frontend.tree import Gap, Unit


def as_core(unit: Unit, endless: Gap | None, options: Options) -> Core:
    """`endless` is the place that `sequence` gives."""
    printer_class = Printer
    if options.is_native:
        from verijury.c.frontend.native_printer import NativePrinter

        printer_class = NativePrinter
    printer = printer_class(unit, options.sites, is_for_reading=options.is_for_reading)
    lines = printer.lines()
    survey = Survey(unit, printer.functions, Effects(unit, options.error_function), endless)
    needs_origins = options.is_for_reading or options.is_native
    return Core(
        text="\n".join([line.text for line in lines]) + "\n",
        origins=[line.at for line in lines] if needs_origins else [],
        readers=list(printer.readers.values()),
        gaps=printer.gaps,
        findings=findings(survey),
        addressed_functions=[function.name for function in unit.functions.values() if function.is_addressed],
        given_functions=given_functions(unit),
        largest_object=survey.largest_object(),
        longest_array_in_a_union=survey.longest_array_in_a_union(),
        primitives=sorted(PRIMITIVES.intersection(survey.externals)),
    )
