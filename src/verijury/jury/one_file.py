"""The simplest kind of language: a program is one file, and each property is a task of its own."""

import hashlib
import os
from abc import abstractmethod
from pathlib import Path
from typing import TypeVar

from verijury.core.actor import Context
from verijury.core.errors import NotAsked
from verijury.core.options import BaseOptions, Scope
from verijury.core.task import Task
from verijury.files.read import read_raw
from verijury.jury.language import Language
from verijury.jury.question import Question, Survey
from verijury.tools.tool import Tool

T = TypeVar("T", bound=Task)


class OneFileLanguage(Language[T]):
    """A subclass lists its `properties`, and writes `load`."""

    #: The tools that every task needs besides verifiers.
    needs: tuple[Tool, ...] = ()

    @abstractmethod
    def load(self, path: Path, content: bytes, property_name: str, options: BaseOptions, context: Context) -> T:
        """Raises `InputError` if the file is at fault, and `Undecided` if no verifier could be given it."""

    def ask_all(self, path: Path, options: BaseOptions) -> list[Question[T]]:
        self.refuse_foreign_options(path, options)
        names = self._chosen(path, options)
        content = read_raw(path, self.size_limit)

        def question(name: str) -> Question[T]:
            def load(folder: Path, context: Context) -> T:
                return self.load(path, content, name, options, context)

            return Question(name, self.needs, load, (path.absolute(), content, name))

        return [question(name) for name in names]

    def survey(self, path: Path, options: BaseOptions) -> Survey:
        names = ",".join(question.property for question in self.ask_all(path, options))
        digest = hashlib.sha256(read_raw(path, self.size_limit)).hexdigest()
        own = self.options.flags()
        terms = [f"{name}={value}" for name, value in options.given(Scope.QUESTION).items() if name in own]
        return Survey(" ".join([names, *terms]), None, (path,), digest, self.needs)

    def _chosen(self, path: Path, options: BaseOptions) -> list[str]:
        if options.property is None:
            return [name for name, _, is_default in self.properties if is_default]
        known = [name for name, _, _ in self.properties]
        names = [name.strip() for name in os.fspath(options.property).split(",")]
        if not set(names) <= set(known):
            cause = f"its only property is {known[0]}" if len(known) == 1 else f"its properties are {', '.join(known)}"
            raise NotAsked(cause, str(path))
        return list(dict.fromkeys(names))
