"""The other files of a build. A compilation database lists them, but does not say which are linked with the program.

To preprocess them all would take long. So their text as it is written picks the candidates, and the front end says what
those define.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from verijury.c.analysis import library
from verijury.c.batch import BATCH_SIZE
from verijury.c.definition import SOURCE_LIMIT
from verijury.c.frontend.linkage import Strength
from verijury.c.preprocess import Preprocessor
from verijury.c.project.constructors import ConstructorSearch
from verijury.c.project.database import Database
from verijury.c.project.forecast import Forecast
from verijury.c.project.objects import ObjectFile, ObjectReader
from verijury.c.project.reach import Reach
from verijury.c.project.sources import WITHOUT_THE_BUILD, Source, preprocess_together
from verijury.c.unpreprocessed import defines, source_text, without_comments
from verijury.core.errors import InputError, UsageError
from verijury.core.lazy import lazy
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw, without_bom

_T = TypeVar("_T")
_NAME_IT = "name that file if it is; if not, pass --no-compile-commands and give the flags with -I and -D"
_INLINE = {Strength.INLINE, Strength.ALWAYS_INLINE}
#: To call these changes nothing that the program could see.
_WITHOUT_EFFECT = library.READING | library.OUTPUT | library.ALLOCATING | {"memcpy", "memset", "stdout", "stderr"}
#: If no file seems to define a name, up to this many files that have it are read. With more, it is a library's.
_READ_ON_SUSPICION = 20
#: For fewer files, it does not pay to guess which files come next.
_FEW_FILES = 8
_WORD = re.compile(rb"\w+")
_STATIC = re.compile(rb"\bstatic\b[\w\s*]*")
#: A definition of variables starts a line. Each name in it stands after a type, and before one of these characters.
_VARIABLES = re.compile(rb"(?m)^(?!extern|typedef)\w[\w \t*,]*+\s*+[\[=;,]")
_DECLARATOR = re.compile(rb"[ \t*](\w++)(?=\s*+[\[=;,])")


class Build:
    """`linked` are the files of the program, to which the caller adds. `make_source` takes a path and its content."""

    def __init__(
        self,
        database: Database,
        linked: Sequence[Source],
        make_source: Callable[[Path, bytes], Source],
        reader: ObjectReader,
        gcc: Preprocessor,
    ) -> None:
        self._database = database
        self._linked = linked
        self._reader = reader
        self._gcc = gcc
        self._budget = gcc.context.budget
        linked_paths = {os.path.realpath(source.path) for source in linked}
        paths = (path for path in database.files if os.path.realpath(path) not in linked_paths)
        #: The files that are not in the program, as an ordered set.
        self._others = dict.fromkeys(make_source(_short(path), _content(path)) for path in paths)
        self._objects: dict[Source, ObjectFile | None] = {}
        #: The files that were preprocessed on a guess.
        self._guessed: set[Source] = set()

    @property
    def _has_common_symbols(self) -> bool:
        """Without them, a file that defines a variable of the program again cannot be linked with it."""
        return any(source.entry and source.entry.has_common_symbols for source in self._linked)

    def needed(self, reach: Reach, room: int, *, may_have_main: bool) -> Iterator[Source]:
        """Up to `room` files, each the only one to define what the program lacks. The caller adds each to `reach`."""
        taken = 0
        # The list grows with each file.
        for position, name in enumerate(reach.externals):
            self._budget.check()
            if taken >= room or not _is_lacking(name, reach):
                continue
            source = self._only_definer(name)
            if source and (may_have_main or not self._has_a_main(source)):
                del self._others[source]
                self._preprocess_ahead(source, islice(reach.externals, position, None), taken)
                taken += 1
                yield source

    def _preprocess_ahead(self, source: Source, lacking: Iterable[str], taken: int) -> None:
        """Preprocess the source together with the files that are likely to be needed after it."""
        # Wrong guesses may not outnumber the files that were needed.
        wrong_guesses = len(self._guessed & self._others.keys())
        size = min(taken - wrong_guesses, BATCH_SIZE)
        if size >= _FEW_FILES and source not in self._guessed:
            likely = self._forecast.after(source, lacking, among=self._others.keys() - self._guessed)
            batch = list(islice(likely, size))
            preprocess_together(batch, self._gcc)
            self._guessed.update(batch)

    @lazy
    def _forecast(self) -> Forecast:
        return Forecast(self._others)

    @lazy
    def _texts(self) -> dict[Source, str]:
        """The text of each file that is not linked. To preprocess them all takes long, so it is done only on demand."""
        preprocess_together(list(self._others), self._gcc)
        return {source: _searchable_text(source) for source in self._others}

    def check_the_others(self, reach: Reach) -> None:
        """Raises `Undecided` if a file that is not linked would change the program. It may belong to another."""
        for name in reach.externals:
            self._budget.check()
            self._check_is_not_replaced(name, reach)
        self._check_other_languages(reach)
        self._check_constructors(reach)

    def _check_is_not_replaced(self, name: str, reach: Reach) -> None:
        for source in self._possible_replacements(name, reach):
            strengths = self._strengths(source, name) - _INLINE
            # A tentative definition gives way only to a strong one.
            if Strength.STRONG in strengths or (strengths and Strength.TENTATIVE not in reach.strengths(name)):
                detail = (
                    f"{source.path} defines {name} too, and it is not known whether the program is linked with that"
                )
                raise Undecided(Reason.UNSUPPORTED, detail, _NAME_IT)

    def _check_constructors(self, reach: Reach) -> None:
        search = ConstructorSearch()
        for source in self._others:
            self._budget.check()
            if search.may_have_one(source) and (what := self._effect_of_constructors(source, reach)):
                detail = f"{source.path} {what}, and it is not known whether the program is linked with that file"
                raise Undecided(Reason.UNSUPPORTED, detail, _NAME_IT)

    def _check_other_languages(self, reach: Reach) -> None:
        """C++ and assembly code are not read, so any mention of a weak definition may be the one that replaces it."""
        weak = [name for name in reach.externals if _is_weak(name, reach)]
        if not weak:
            return
        for path in self._database.files_in_other_languages:
            content = _content(path)
            for name in weak:
                if _has_the_word(content, name.encode("latin-1")):
                    detail = f"{_short(path)} is not C, and may replace the weak definition of {name}"
                    raise Undecided(Reason.UNSUPPORTED, detail, WITHOUT_THE_BUILD)

    def _naming(self, name: str) -> list[Source]:
        word = name.encode("latin-1")
        return [source for source in self._others if word in source.raw and _has_the_word(source.raw, word)]

    def _only_definer(self, name: str) -> Source | None:
        naming = self._naming(name)
        candidates = [source for source in naming if _seems_to_define(source.raw, name)]
        if len(candidates) == 1:
            return candidates[0]
        # The front end has to say: a macro may hide a definition, and one for another system is under an `#if`.
        if not candidates and len(naming) <= _READ_ON_SUSPICION:
            candidates = naming
        strengths = {source: self._strengths(source, name) for source in candidates}
        definers = [source for source in candidates if strengths[source] - _INLINE - {Strength.TENTATIVE}]
        if not definers:
            # Old C has a tentative definition in each file that uses the variable, and any of them will do.
            definers = [source for source in candidates if Strength.TENTATIVE in strengths[source]][:1]
        return definers[0] if len(definers) == 1 and self._object(definers[0]) else None

    def _possible_replacements(self, name: str, reach: Reach) -> list[Source]:
        strengths = reach.strengths(name)
        if Strength.STRONG in strengths:
            return []
        if Strength.TENTATIVE in strengths and not self._has_common_symbols:
            return []
        if strengths - _INLINE:
            # A header or a macro may spell the name, as the handlers of interrupts often do.
            return [source for source in self._others if name in self._texts[source]]
        if strengths or library.in_c_library(name):
            # Most files name these, so only those are read that seem to define them.
            return [source for source in self._naming(name) if _seems_to_define(source.raw, name)]
        return []

    def _strengths(self, source: Source, name: str) -> set[Strength]:
        """Of the file's definitions of the name. A file that cannot be read may have any."""
        file = self._object(source)
        if file is None or file.definitions.get(name) == []:
            return {Strength.STRONG}
        return {definition.strength for _, definition in file.definitions.get(name, ())}

    def _effect_of_constructors(self, source: Source, program: Reach) -> str | None:
        """None if they cannot matter: the file is another program, or they keep to what only that file has."""
        if self._has_a_main(source):
            return None
        file = self._object(source)
        if file is None:
            return "cannot be read and may have a constructor"
        from_constructors = Reach([file])
        from_constructors.follow(file, file.constructors)
        for name in from_constructors.externals:
            is_its_own = name in file.definitions and name not in program.externals
            is_without_effect = library.base_name(name) in _WITHOUT_EFFECT and not program.definitions(name)
            if not (is_its_own or is_without_effect):
                return f"has a constructor or destructor that uses {name.removeprefix('__verijury_')}"
        return None

    def _has_a_main(self, source: Source) -> bool:
        """A `main` that an `#if` leaves out, as for the file's own tests, does not count."""
        return defines(source.raw, "main") and bool(self._strengths(source, source.main))

    def _object(self, source: Source) -> ObjectFile | None:
        """None if it cannot be read."""
        if source not in self._objects:
            self._objects[source] = _unless_unreadable(lambda: self._reader.read(source.path, source.text()))
        return self._objects[source]


def _content(path: Path) -> bytes:
    """A search for the bytes of a name would miss it in UTF-16, which Microsoft's compiler reads."""
    return without_bom(read_raw(path, SOURCE_LIMIT))


def _searchable_text(source: Source) -> str:
    """Preprocessed if GCC can do that, and else as it is written."""
    preprocessed = _unless_unreadable(source.text)
    return source_text(source.raw) if preprocessed is None else preprocessed


def _unless_unreadable(read: Callable[[], _T]) -> _T | None:
    """A file that is not linked may be invalid or not supported. That is no fault of the program."""
    try:
        return read()
    except (InputError, UsageError):
        return None
    except Undecided as undecided:
        if undecided.reason is not Reason.UNSUPPORTED:
            raise
        return None


def _short(path: Path) -> Path:
    return Path(os.path.relpath(path)) if path.is_relative_to(Path.cwd()) else path


def _is_lacking(name: str, reach: Reach) -> bool:
    """A function with a weak or an inline definition lacks its real one. For a variable that would be a guess."""
    is_reserved = name.startswith("__")
    if is_reserved:
        return False
    definitions = [defined.definition for defined in reach.definitions(name)]
    if not definitions:
        return not library.in_c_library(name)
    return all(definition.size is None and definition.strength is not Strength.STRONG for definition in definitions)


def _is_weak(name: str, reach: Reach) -> bool:
    strengths = reach.strengths(name)
    return Strength.WEAK in strengths and Strength.STRONG not in strengths


def _has_the_word(content: bytes, word: bytes) -> bool:
    """Without a pattern of its own, which would take longer to compile than a small file takes to read."""
    start = content.find(word)
    while start >= 0:
        neighbours = content[max(start - 1, 0) : start] + content[start + len(word) : start + len(word) + 1]
        if not _WORD.search(neighbours):
            return True
        start = content.find(word, start + 1)
    return False


def _seems_to_define(content: bytes, name: str) -> bool:
    """With external linkage, going by the text before preprocessing."""
    code, word = without_comments(content), name.encode("latin-1")
    if any(word in _WORD.findall(specifiers) for specifiers in _STATIC.findall(code)):
        return False
    heads = (head for head in _VARIABLES.findall(code) if word in head)
    return any(word in _DECLARATOR.findall(head) for head in heads) or defines(content, name)
