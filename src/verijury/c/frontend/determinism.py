"""Whether anything but its inputs can steer a native run."""

from verijury.c.analysis import library
from verijury.c.frontend.quirks.addresses import is_address_as_number
from verijury.c.frontend.quirks.runs import arguments_of_main
from verijury.c.frontend.tree import Cast, Storage, Variable
from verijury.c.frontend.unlowered import gaps, imported, surveyed

#: C fixes all that these do.
_DETERMINED = (library.MODELLED | library.OUTPUT) - library.THREADS - library.SIGN_ONLY - library.TRUTH_ONLY
_STREAMS = ("stdout", "stderr")


def is_determined(text: str, models: str, data_model: str, error_function: str) -> bool:
    """Not if it depends on an order of evaluation, an address, the arguments of `main` or the environment."""
    survey = surveyed(imported(text, models, data_model, error_function), error_function)
    return not (
        any(_depends_on_the_environment(function, error_function) for function in survey.externals)
        or any(_is_from_outside(variable) for variable in survey.unit.statics)
        or any(is_address_as_number(cast) for _, cast in survey.all(Cast))
        or any(arguments_of_main(survey))
        or any(gaps(survey))
    )


def _depends_on_the_environment(external: str, error_function: str) -> bool:
    if external in library.conventions(error_function) or external.startswith(library.NONDET):
        return False
    return library.base_name(external) not in _DETERMINED


def _is_from_outside(variable: Variable) -> bool:
    return variable.storage is Storage.EXTERNAL and variable.name not in _STREAMS
