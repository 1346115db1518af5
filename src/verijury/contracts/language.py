"""PVL and Viper as the rest of Verijury sees them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from verijury.contracts.imports import SIZE_LIMIT, files_of
from verijury.contracts.variants import VARIANTS
from verijury.core.actor import Context
from verijury.core.errors import InputError, NotAsked
from verijury.core.language import Language, Question, Survey
from verijury.core.options import Options
from verijury.files.read import read_text

if TYPE_CHECKING:
    from verijury.contracts.task import ContractTask

PROPERTY = "contracts"


class Contracts(Language["ContractTask"]):
    name = "contracts"
    suffixes = (".pvl", ".vpr", ".sil")
    verifiers = VARIANTS

    def ask(self, path: Path, options: Options) -> "Question[ContractTask]":
        self.refuse_project_options(path, options)
        if options.property is not None and os.fspath(options.property) != PROPERTY:
            raise NotAsked(f"its only property is {PROPERTY}", str(path))
        text = read_text(path, SIZE_LIMIT)

        def load(folder: Path, context: Context) -> "ContractTask":
            return task_of(text, path)

        return Question(PROPERTY, ("java", "viper"), load, (path.absolute(), text))

    def survey(self, path: Path, options: Options) -> Survey:
        needs = self.ask(path, options).needs
        return Survey(PROPERTY, None, *files_of(path), needs)


def task_of(text: str, path: Path) -> "ContractTask":
    """Raises `InputError`."""
    from verijury.contracts.cursor import Source
    from verijury.contracts.pvl.front_end import lowered
    from verijury.contracts.task import ContractTask
    from verijury.contracts.viper.words import tokens

    source, is_pvl = Source(text, str(path)), path.suffix.lower() == ".pvl"
    if not is_pvl and len(tokens(text)) == 1:
        raise InputError("the file declares nothing", str(path), 1, 1)
    return ContractTask(source, lowered(source) if is_pvl else None)
