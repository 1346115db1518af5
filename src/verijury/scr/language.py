"""SCR, Promela and SMV as the rest of Verijury sees them."""

import hashlib
import os
import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verijury.core.actor import Context
from verijury.core.language import JointTask, Language, Question, Survey
from verijury.core.options import Options
from verijury.files.read import as_text, read_text
from verijury.scr.asking import ALL, SIZE_LIMIT, chosen
from verijury.scr.plain.verifiers import PlainNusmv, PlainSpin
from verijury.scr.verifiers.nusmv import Nusmv
from verijury.scr.verifiers.own import Induction, Pdr, Search
from verijury.scr.verifiers.spin import Spin

if TYPE_CHECKING:
    from verijury.core.mutation import Mutable


class _Joint(Language[Any]):
    """A file is one question, about all its properties."""

    #: Those of `PROJECT_OPTIONS` that apply.
    takes: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()

    @abstractmethod
    def load(self, path: Path, text: str, options: Options, folder: Path, context: Context) -> JointTask: ...

    def ask(self, path: Path, options: Options) -> Question[Any]:
        self.refuse_project_options(path, options, self.takes)
        return self.question(path, read_text(path, SIZE_LIMIT), options)

    def question(self, path: Path, text: str, options: Options) -> Question[Any]:
        name = os.fspath(ALL if options.property is None else options.property)
        identity = (path.absolute(), text, name)
        return Question(name, self.needs, lambda at, context: self.load(path, text, options, at, context), identity)

    def survey(self, path: Path, options: Options) -> Survey:
        name, digest = self.ask(path, options).property, hashlib.sha256(read_text(path, SIZE_LIMIT).encode())
        return Survey(name, None, (path,), digest.hexdigest(), self.needs)


class Scr(_Joint):
    name = "SCR"
    suffixes = (".scr",)
    verifiers = (Induction(), Search(), Nusmv(), Pdr(), Spin())

    def load(self, path: Path, text: str, options: Options, folder: Path, context: Context) -> JointTask:
        from verijury.scr.reading.reader import spec_of
        from verijury.scr.spec import COVERAGE, DISJOINTNESS
        from verijury.scr.task import ScrTask

        spec = spec_of(text, str(path))
        return ScrTask(spec, chosen(options, spec.properties, (DISJOINTNESS, COVERAGE), path))

    def mutable(self, path: Path, options: Options, of_assertions: bool) -> "Mutable":
        from verijury.scr.mutation import ScrMutable

        self.ask(path, options)
        return ScrMutable(path, of_assertions, lambda text: self.question(path, text, options))


class Promela(_Joint):
    name = "Promela"
    suffixes = (".pml",)
    verifiers = (PlainSpin(),)
    takes = ("include", "define")
    needs = ("spin", "gcc")

    def load(self, path: Path, text: str, options: Options, folder: Path, context: Context) -> JointTask:
        from verijury.scr.plain.promela import load

        return load(path, text, options, folder, context)

    def survey(self, path: Path, options: Options) -> Survey:
        from verijury.files.mentions import with_mentioned

        files, digest = with_mentioned(path, SIZE_LIMIT, _included)
        return super().survey(path, options)._replace(files=files, digest=digest)


class Smv(_Joint):
    name = "SMV"
    suffixes = (".smv",)
    verifiers = (PlainNusmv(),)

    def load(self, path: Path, text: str, options: Options, folder: Path, context: Context) -> JointTask:
        from verijury.scr.plain.smv import load

        return load(path, text, options, folder, context)


def _included(file: Path, content: bytes) -> Iterator[Path]:
    named = (file.parent / name for name in re.findall(r'#\s*include\s*"([^"\n\0]+)"', as_text(content)))
    return filter(os.path.isfile, named)
