"""The text of a whole program: its files with their flags, a harness, and the files of the build that it needs."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.compiled import compiled
from verijury.c.definition import SOURCE_LIMIT, Definition, defines, without_comments
from verijury.c.preprocess import Preprocessor, marker
from verijury.c.project.link import is_weak, link
from verijury.c.task import HARNESS, Harness
from verijury.c.unchecked import HEADERS, Unchecked, Unit, find_unchecked
from verijury.core.errors import InputError, UsageError
from verijury.core.options import Options, defines_ndebug, listed
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw
from verijury.process.run import Exit

FILE_LIMIT = 500
#: Beside a harness, the program's own `main` has this name.
OWN_MAIN = "original_main"
#: With it, Verijury's `assert.h` undoes a definition of NDEBUG.
_KEEP_ASSERTIONS = "-D__VERIJURY_KEEP_ASSERTIONS"


class Project:
    def __init__(self, definition: Definition, raw: bytes, options: Options, preprocessor: Preprocessor) -> None:
        self._definition, self._options, self._preprocessor = definition, options, preprocessor
        self._function = None if options.function == "main" else options.function
        named = {
            os.path.realpath(path): Path(path) for path in reversed([str(definition.source), *listed(options.link)])
        }
        if len(named) > FILE_LIMIT:
            raise UsageError(f"a program may have {FILE_LIMIT} files, not {len(named):,}")
        others = (path for path in reversed(named.values()) if path != definition.source)
        self._files = {definition.source: raw, **{path: read_raw(path, SOURCE_LIMIT) for path in others}}
        self._unchecked: dict[Path, list[Unchecked]] = {}
        self._database = None
        if options.compile_commands is not None:
            from verijury.c.project.database import Database

            self._database = Database(Path(options.compile_commands), definition.source)
        if not options.function and (options.assume or options.length or options.max_length):
            raise UsageError("--assume, --length and --max-length are for the arguments of --function NAME")

    def assembled(self) -> tuple[str, Exit, Harness | None]:
        """The text, and what GCC says of it."""
        first, harness = self.harness() if self._function else (self._definition.source, None)
        if harness and harness.gaps:
            advice = "save the harness with --save-harness FILE.c, complete it, and verify that file"
            raise Undecided(Reason.UNSUPPORTED, f"no harness can be written, as {harness.gaps[0]}", advice)
        ending = b"\n\n#undef main\n" + marker(HARNESS) + os.fsencode(harness.text) if harness else b""
        text = self._text(first, ending)
        try:
            checked = self._preprocessor.check(text)
        except InputError as error:
            if not harness or error.file != HARNESS:
                raise
            line = harness.text.split("\n")[(error.line or 1) - 1].strip()
            raise InputError(f"{error.cause}, in this line of the harness: {line}", str(first)) from None
        if len(self._files) == 1 and not self._database:
            return text, checked, harness
        texts = [text, *(self._checked_text(path) for path in list(self._files) if path != first)]
        units = [Program(one) for one in texts]
        text = link(units) if len(units) > 1 else text
        while found := [Program(self._checked_text(path)) for path in self._needed(text)]:
            text = link(units := units + found)
        return text, self._preprocessor.check(text) if len(units) > 1 else checked, harness

    def unchecked(self) -> str:
        is_alone = len(self._files) == 1 and not self._database and not self._function
        return self._text(self._definition.source) if is_alone else self.assembled()[0]

    def lost_claims(self) -> list[Unchecked]:
        """What the files claim and their text does not have, going by those that have been preprocessed."""
        return [claim for path in self._files for claim in self._unchecked.get(path, ())]

    def fingerprint(self) -> bytes:
        """All that `assembled` goes by, if there is no database. Macros are kept, as an assumption may use any."""
        options = self._options
        terms = (
            self._definition.terms,
            options.function,
            listed(options.assume),
            listed(options.length),
            options.max_length,
        )
        texts = [self._text(path, more=("-dD",)) for path in self._files]
        return hashlib.sha256(ascii((terms, texts, self._unchecked)).encode()).digest()

    def harness(self) -> tuple[Path, Harness]:
        """With the file that defines the function."""
        from verijury.c.harness.target import listed_functions, write_harness

        function, first = str(self._function), None
        if not re.fullmatch(r"[A-Za-z_$][\w$]*", function):
            raise UsageError(f"the function must be given by its name, not as {function!r}")
        for path in sorted(self._files, key=lambda path: not defines(self._files[path], function)):
            program = Program(self._text(path), entry=function)
            if function in program.functions:
                return path, write_harness(program, function, self._options, self._preprocessor)
            self._preprocessor.check(program.text)
            first = first or listed_functions(program, path, function)
        raise InputError(
            f"no function {function} is defined" + (f"; there are {first}" if first else ""),
            str(self._definition.source),
        )

    def _checked_text(self, path: Path) -> str:
        self._preprocessor.check(text := self._text(path))
        return text

    def _text(self, path: Path, ending: bytes = b"", more: tuple[str, ...] = ()) -> str:
        gcc, raw, flags = self._preprocessor, self._files[path], self._flags(path)
        if path != self._definition.source:
            compiled(gcc.context).linked.append(path)
        keeps_assertions = not any(map(defines_ndebug, listed(self._options.define)))
        keeping = [_KEEP_ASSERTIONS] if keeps_assertions else []
        preprocessed = gcc.preprocess(path, raw, [*flags, *keeping, *more], ending)
        if path not in self._unchecked:
            unit = Unit(path, raw, [*flags, *keeping], preprocessed)
            self._unchecked[path] = find_unchecked(unit, self._definition, keeps_assertions, gcc)
        if any(one.kind == "NDEBUG" for one in self._unchecked[path]):
            # Code that the assertions need may be gone, so they could fail wrongly. The file is taken as it is written.
            preprocessed = gcc.preprocess(path, raw, [*flags, *more], ending)
        return preprocessed.text

    def _flags(self, path: Path) -> list[str]:
        flags = [word for folder in listed(self._options.include) for word in ("-I", os.path.abspath(folder))]
        if entry := self._database and self._database.entry(path, self._files[path]):
            if entry.refused:
                raise Undecided(Reason.UNSUPPORTED, f"{path} is built with {entry.refused}, which is not supported")
            if entry.target and self._options.data_model is None:
                advice = "--data-model ILP32 or LP64 verifies it as code for Linux on x86, where char is signed"
                raise UsageError(f"{path} is built for another machine ({entry.target}); {advice}")
            flags += entry.flags
        for macro in listed(self._options.define):
            if not re.match(r"[A-Za-z_]\w*(?:[=(][^\n\r\0]*)?\Z", macro):
                raise UsageError(f"-D takes NAME or NAME=VALUE, not {macro!r}")
            flags += ["-D", macro]
        flags += ["-D", f"main={OWN_MAIN}_{list(self._files).index(path)}"] if self._function else []
        if not self._definition.checks.competition:
            flags += [
                "-isystem",
                str(HEADERS),
                "-D__NO_CTYPE",
                "-D__CPROVER_bool=_Bool",
                "-D__CPROVER_size_t=__SIZE_TYPE__",
            ]
        return flags

    def _needed(self, text: str) -> Iterator[Path]:
        """The files of the build that define what the program still lacks, each if it is the only one that does."""
        if not self._database or len(self._files) >= FILE_LIMIT:
            return
        from verijury.c.models.adapt import MODELLED

        program = Program(text)
        variables = {name for name in program.variables if program.is_only_declared(name)}
        lacking = {name for name in program.externals | variables if name in MODELLED or not library.in_c_library(name)}
        lacking |= {name for name, item in program.functions.items() if is_weak(program, item)}
        lacking = {name for name in lacking if not name.startswith("__") and not library.is_builtin(name)}
        have = set(map(os.path.realpath, self._files))
        contents = {
            path: read_raw(path, SOURCE_LIMIT) for path in self._database.files if lacking and str(path) not in have
        }
        for name in sorted(lacking):
            self._preprocessor.context.budget.check()
            offers = [path for path, content in contents.items() if _offers(content, name, name in variables)]
            if len(offers) == 1 and (self._function or not defines(contents[offers[0]], "main")):
                short = Path(os.path.relpath(offers[0])) if offers[0].is_relative_to(Path.cwd()) else offers[0]
                if short not in self._files:
                    self._files[short] = contents[offers[0]]
                    yield short


def _offers(content: bytes, name: str, is_variable: bool) -> bool:
    word = re.escape(name.encode())
    if name.encode() not in content or re.search(rb"\bstatic\b[\w\s*]*\b%s\b" % word, without_comments(content)):
        return False
    variable = rb"(?m)^(?!extern|typedef)\w[\w \t*,]*[ \t*]%s\s*[\[=;,]" % word
    return bool(re.search(variable, without_comments(content))) if is_variable else defines(content, name)
