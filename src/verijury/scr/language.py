"""SCR, Promela and SMV as the rest of Verijury sees them.

Every command imports this module. So the readers, which are slow to import, wait until there is a task.
"""

import hashlib
import os
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verijury.core.actor import Actor, Context
from verijury.core.options import BaseOptions
from verijury.core.task import JointTask
from verijury.files.mentions import with_mentioned
from verijury.files.read import as_text, read_text
from verijury.jury.language import Language
from verijury.jury.question import Question, Survey
from verijury.jury.schedule import Capacity, Lanes
from verijury.scr.asking import PROMELA, SCR, SIZE_LIMIT, SMV, chosen, property_option
from verijury.scr.options import PromelaOptions
from verijury.scr.plain.verifiers import PlainNusmv, PlainSpin
from verijury.scr.schedule import schedule
from verijury.scr.tools import NUSMV, SPIN
from verijury.scr.verifiers.nusmv import Nusmv
from verijury.scr.verifiers.own import Induction, Pdr, Search
from verijury.scr.verifiers.spin import Spin
from verijury.tools.gcc import GCC
from verijury.tools.tool import Tool

if TYPE_CHECKING:
    from verijury.jury.mutable import Mutable
    from verijury.scr.plain.promela import PromelaTask


class _JointLanguage(Language[Any]):
    """A file is one question, about all its properties."""

    size_limit = SIZE_LIMIT
    #: The tools that loading a file needs.
    needs: tuple[Tool, ...] = ()

    @abstractmethod
    def load(self, path: Path, text: str, options: BaseOptions, folder: Path, context: Context) -> JointTask: ...

    def ask_all(self, path: Path, options: BaseOptions) -> list[Question[Any]]:
        self.refuse_foreign_options(path, options)
        return [self.question(path, read_text(path, SIZE_LIMIT), options)]

    def question(self, path: Path, text: str, options: BaseOptions) -> Question[Any]:
        def load(folder: Path, context: Context) -> JointTask:
            return self.load(path, text, options, folder, context)

        name = property_option(options)
        return Question(name, self.needs, load, (path.absolute(), text, name))

    def survey(self, path: Path, options: BaseOptions) -> Survey:
        name = self.ask(path, options).property
        digest = hashlib.sha256(read_text(path, SIZE_LIMIT).encode()).hexdigest()
        return Survey(name, None, (path,), digest, self.needs)


class Scr(_JointLanguage):
    name = SCR
    suffixes = (".scr",)
    verifiers = (Induction(), Search(), Nusmv(), Pdr(), Spin())
    tools = (SPIN, NUSMV)

    def load(self, path: Path, text: str, options: BaseOptions, folder: Path, context: Context) -> JointTask:
        from verijury.scr.reading.reader import spec_of
        from verijury.scr.spec import OPTIONAL_PROPERTIES
        from verijury.scr.task import ScrTask

        spec = spec_of(text, str(path))
        return ScrTask(spec, chosen(options, spec.properties, OPTIONAL_PROPERTIES, path))

    def schedule(self, members: Mapping[str, Actor], capacity: Capacity) -> Lanes:
        return schedule(members)

    def mutable(self, path: Path, options: BaseOptions, of_assertions: bool) -> "Mutable":
        from verijury.scr.mutation import ScrMutable

        self.ask(path, options)
        return ScrMutable(path, of_assertions, lambda text: self.question(path, text, options))


class Promela(_JointLanguage):
    name = PROMELA
    suffixes = (".pml",)
    verifiers = (PlainSpin(),)
    tools = (SPIN, GCC)
    needs = (SPIN, GCC)
    options = PromelaOptions

    def load(self, path: Path, text: str, options: BaseOptions, folder: Path, context: Context) -> JointTask:
        from verijury.scr.plain.promela import load

        return load(path, text, PromelaOptions.of(options), folder, context)

    def survey(self, path: Path, options: BaseOptions) -> Survey:
        files, digest = with_mentioned(path, SIZE_LIMIT, _included)
        return super().survey(path, options)._replace(files=files, digest=digest)

    def source_for_tools(self, task: "PromelaTask") -> bytes:
        """Preprocessed, as the tool has neither the included files nor the macros of the options."""
        return task.text.text.encode()


class Smv(_JointLanguage):
    name = SMV
    suffixes = (".smv",)
    verifiers = (PlainNusmv(),)
    tools = (NUSMV,)

    def load(self, path: Path, text: str, options: BaseOptions, folder: Path, context: Context) -> JointTask:
        from verijury.scr.plain.smv import load

        return load(path, text, options, folder, context)


def _included(file: Path, content: bytes) -> Iterator[Path]:
    """The files beside a Promela model that it includes in quotes."""
    named = (file.parent / name for name in re.findall(r'#\s*include\s*"([^"\n\0]+)"', as_text(content)))
    return filter(os.path.isfile, named)
