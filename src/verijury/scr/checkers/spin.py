"""Running SPIN itself: preprocessing a model, generating the source of its verifier, and simulating a trail."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Command, Exit, reading, run
from verijury.scr.checkers.pan_source import PanSource
from verijury.scr.tools import SPIN
from verijury.tools.find import path_with, require
from verijury.tools.gcc import linking_gcc

#: The name that every model has in its scratch folder.
MODEL = "model.pml"
#: What the preprocessor calls the model, which it reads from its standard input.
STANDARD_INPUT = "<stdin>"
#: In bytes. A few macros can expand to any size.
_EXPANDED_LIMIT = 20_000_000

#: In a merged statement, SPIN takes some shared accesses for local ones, and so loses interleavings.
_NO_STATEMENT_MERGING = "-o3"
#: SPIN hides a variable that is never read. As a global of C it may be one of the verifier's own, and `noasserts = 1`
#: then switches off the assertions. This flag keeps every variable in the state vector.
_NO_HIDDEN_VARIABLES = "-o2"


class Generated(NamedTuple):
    is_accepted: bool
    #: SPIN's errors, or its warnings on a model that it has accepted.
    printed: str


class Label(NamedTuple):
    name: str
    #: The process or claim that has it.
    owner: str


def preprocess(source: str, flags: Sequence[str], folder: Path, beside: Path, context: Context) -> Exit:
    """Run the preprocessor that SPIN would run, as if the model lay in the folder `beside`."""
    argv = [
        *linking_gcc().argv,
        "-std=gnu99",  # as in SPIN's own call of the preprocessor
        "-nostdinc",  # the system's headers are C, and are not on every machine
        "-w",  # only an error is of interest
        "-E",  # only preprocess
        "-x",  # standard input has no suffix to tell its language
        "c",
        *flags,
        "-",
    ]
    command = Command(reading(folder / MODEL, beside, argv), folder, files={MODEL: source.encode()})
    return run(command, context, _EXPANDED_LIMIT)


def generate(text: str, folder: Path, context: Context) -> Generated:
    """Write the source of the verifier for a user's preprocessed model. Raises `Undecided`."""
    (folder / MODEL).write_bytes(text.encode())
    generated = _generate([_NO_STATEMENT_MERGING], folder, context)
    if generated.is_accepted and PanSource(folder).has_hidden_variables:
        return _generate([_NO_HIDDEN_VARIABLES, _NO_STATEMENT_MERGING], folder, context)
    return generated


def generate_for_translation(text: str, folder: Path, context: Context) -> Generated:
    """As `generate`, for a translation of SCR, which needs neither of its precautions.

    It has a single process, so no interleaving can be lost. It has no name that the verifier uses.
    """
    (folder / MODEL).write_bytes(text.encode())
    generated = _generate([], folder, context)
    if "merge requires more than" in generated.printed:
        # SPIN limits how many values one merged statement may have to restore.
        return _generate([_NO_STATEMENT_MERGING], folder, context)
    return generated


def _generate(flags: Sequence[str], folder: Path, context: Context) -> Generated:
    # -a writes the verifier's source to pan.c.
    ended = _spin([*flags, "-a"], folder, context)
    is_written = (folder / "pan.c").exists() and (folder / "pan.h").exists()
    is_accepted = ended.code == 0 and "Error:" not in ended.text and is_written
    if is_accepted:
        PanSource(folder).check()
    return Generated(is_accepted, ended.text)


def labels(folder: Path, context: Context) -> list[Label]:
    """All labels of the model. They decide which properties are asked, so a part of the list will not do."""
    # -d prints the table of symbols.
    ended = _spin(["-d"], folder, context)
    if ended.code:
        raise Undecided(Reason.CRASH, f"SPIN did not list the labels of the model {ended.ending}")
    return [Label(name, owner) for name, owner in re.findall(r"(?m)^label\t(\w+)\t\d+\t<(.*?)>", ended.text)]


def simulate_trail(folder: Path, context: Context) -> str:
    """What SPIN's simulator prints as it follows the trail that the verifier has left."""
    flags = [
        "-t",  # follow the trail
        "-p",  # print each statement
        "-g",  # and the global variables that it changes
        "-l",  # and the local ones
        "-b",  # skip the model's `printf`, whose output would mix with the steps
    ]
    return _spin(flags, folder, context).text


def _spin(flags: Sequence[str], folder: Path, context: Context) -> Exit:
    """Raises `Undecided` if SPIN is killed, or fails before it has read the model."""
    program = require(SPIN)
    # -P puts `cat` in the place of `gcc`, as the model is already preprocessed. A second pass would obey any directive
    # that the first has put together.
    argv = [*program.argv, "-Pcat", *flags, MODEL]
    environment = {**program.environment, **path_with("/bin/cat")}
    ended = run(Command(argv, folder, environment, merged=True), context)
    if ended.code < 0 or (ended.code and "spin: preprocessing failed" in ended.text):
        raise Undecided(Reason.CRASH, f"SPIN failed {ended.ending}")
    return ended
