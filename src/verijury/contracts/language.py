"""PVL and Viper as the rest of Verijury sees them. The front end is slow to import, so that waits for a task."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verijury.contracts.imports import SIZE_LIMIT, VIPER_SUFFIXES, files_of, with_imports_from
from verijury.contracts.names import CONTRACTS
from verijury.contracts.options import ContractOptions
from verijury.contracts.schedule import schedule
from verijury.contracts.tools import BOOGIE, JAVA, VIPER
from verijury.contracts.variants import VARIANTS, Variant, worth_running
from verijury.core.actor import Actor, Context
from verijury.core.errors import InputError
from verijury.core.options import BaseOptions
from verijury.files.read import as_text, read_text
from verijury.jury.language import Printout, Property, Sources
from verijury.jury.one_file import OneFileLanguage
from verijury.jury.question import Survey
from verijury.jury.schedule import Capacity, Lanes
from verijury.jury.verifier import Verifier

if TYPE_CHECKING:
    from verijury.contracts.task import ContractTask

_NO_VIPER = "only silicon and carbon are given Viper, for a .pvl or .vpr file"


def _viper(path: Path, options: BaseOptions, jury: Sequence[Verifier[Any]], folder: Path, context: Context) -> str:
    """That of the first variant of the jury."""
    if not isinstance(variant := jury[0], Variant):
        raise InputError(_NO_VIPER, str(path))
    return task_of(read_text(path, SIZE_LIMIT), path).listing(variant.encoding(options)).text


class Contracts(OneFileLanguage["ContractTask"]):
    name = CONTRACTS
    suffixes = (".pvl", *VIPER_SUFFIXES)
    verifiers = VARIANTS
    properties = (Property(CONTRACTS, "Every contract, invariant and assertion holds."),)
    tools = (VIPER, JAVA, BOOGIE)
    needs = (JAVA, VIPER)
    options = ContractOptions
    printouts = (Printout("viper", "the Viper of a .pvl or .vpr file", _NO_VIPER, _viper, runs_tools=False),)
    size_limit = SIZE_LIMIT

    def load(
        self, path: Path, content: bytes, property_name: str, options: BaseOptions, context: Context
    ) -> "ContractTask":
        return task_of(as_text(content), path)

    def survey(self, path: Path, options: BaseOptions) -> Survey:
        question = self.ask(path, options)
        files, digest = files_of(path)
        return Survey(question.property, None, files, digest, question.needs)

    def fitting(
        self, task: "ContractTask", verifiers: Sequence[Verifier[Any]], options: BaseOptions
    ) -> Sequence[Verifier[Any]]:
        return worth_running(task, verifiers, ContractOptions.of(options))

    def schedule(self, members: Mapping[str, Actor], capacity: Capacity) -> Lanes:
        return schedule(list(members.values()))

    def source_for_tools(self, task: "ContractTask") -> bytes:
        if task.program:
            return task.source.text.encode()
        return with_imports_from(os.path.dirname(os.path.abspath(task.path)), task.source.text).encode()

    def sources(self, path: Path, options: BaseOptions, context: Context) -> Sources:
        return Sources(files_of(path)[0], VIPER_SUFFIXES) if path.suffix.lower() in VIPER_SUFFIXES else Sources()


def task_of(text: str, path: Path) -> "ContractTask":
    """Raises `InputError`."""
    from verijury.contracts.cursor import Source
    from verijury.contracts.pvl.front_end import lowered
    from verijury.contracts.task import ContractTask
    from verijury.contracts.viper.words import tokens

    source = Source(text, str(path))
    if path.suffix.lower() == ".pvl":
        return ContractTask(source, lowered(source))
    # The last token stands for the end of the file.
    if len(tokens(text)) == 1:
        raise InputError("the file declares nothing", str(path), 1, 1)
    return ContractTask(source, None)
