"""Whether anything but its inputs can steer a native run."""

from verijury.c.analysis import library
from verijury.c.frontend.guards import arguments_of_main
from verijury.c.frontend.tree import Cast, Constant, Storage
from verijury.c.frontend.types import BOOL, Integer, Pointer
from verijury.c.frontend.unlowered import gaps, imported, surveyed

#: C fixes all that these do.
_DETERMINED = (library.MODELLED | library.OUTPUT) - library.THREADS - library.SIGN_ONLY - library.TRUTH_ONLY
_STREAMS = ("stdout", "stderr")


def is_determined(text: str, models: str, data_model: str, error_function: str) -> bool:
    """Not if it depends on an order of evaluation, an address, the arguments of `main` or the environment."""
    survey = surveyed(imported(text, models, data_model, error_function), error_function)
    conventions = library.conventions(error_function)
    called = (name for name in survey.externals if name not in conventions and not name.startswith(library.NONDET))
    return not (
        any(library.base_name(name) not in _DETERMINED for name in called)
        or any(one.storage is Storage.EXTERNAL and one.name not in _STREAMS for one in survey.unit.statics)
        or any(_shows_an_address(cast) for _, cast in survey.all(Cast))
        or any(arguments_of_main(survey))
        or any(gaps(survey))
    )


def _shows_an_address(cast: Cast) -> bool:
    is_to_a_number = isinstance(cast.type, Integer) and cast.type != BOOL
    return is_to_a_number and isinstance(cast.operand.type, Pointer) and not isinstance(cast.operand, Constant)
