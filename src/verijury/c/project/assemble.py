"""The text of a whole program: its files with their flags, a harness, and the files of the build that it needs."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.compiled import compiled
from verijury.c.compiler import Compiler
from verijury.c.definition import SOURCE_LIMIT, Definition, defines, without_comments
from verijury.c.dialects import BEFORE_C23, C23, compiled_as
from verijury.c.preprocess import Preprocessor, marker
from verijury.c.project.command import Entry
from verijury.c.project.link import is_weak, link
from verijury.c.task import HARNESS, Harness
from verijury.c.unchecked import HEADERS, Unchecked, Unit, find_unchecked
from verijury.core.errors import InputError, UsageError
from verijury.core.options import DIALECTS, Options, defines_ndebug, listed
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw
from verijury.files.repository import whole_path
from verijury.process.run import Exit

FILE_LIMIT = 500
#: Beside a harness, the program's own `main` has this name.
OWN_MAIN = "original_main"
#: With it, Verijury's `assert.h` undoes a definition of NDEBUG.
_KEEP_ASSERTIONS = "-D__VERIJURY_KEEP_ASSERTIONS"
_WITHOUT_THE_BUILD = "if that does not matter, pass --no-compile-commands and give the flags with -I and -D"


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
        self._unchecked: dict[tuple[Path, str], list[Unchecked]] = {}
        self._texts: dict[tuple[Path, str, bytes, tuple[str, ...]], str] = {}
        self._readers: dict[Path, Preprocessor] = {}
        self._database = None
        if options.compile_commands is not None:
            from verijury.c.project.database import Database

            self._database = Database(Path(options.compile_commands), definition.source)
        if not options.function and (options.assume or options.length or options.max_length):
            raise UsageError("--assume, --length and --max-length are for the arguments of --function NAME")

    @property
    def compiler(self) -> Compiler:
        """For the assembled text."""
        wrapping = {bool(entry and entry.wraps) for entry in map(self._entry, self._files)}
        if len(wrapping) > 1:
            raise Undecided(
                Reason.UNSUPPORTED, "only some files of the program are built with -fwrapv", _WITHOUT_THE_BUILD
            )
        return self._linker().compiler._replace(wraps=wrapping.pop())

    @property
    def has_a_strict_dialect(self) -> bool:
        return any(not reader.std.startswith("gnu") for reader in self._readers.values())

    def assembled(self) -> tuple[str, Exit, Harness | None]:
        """The text, and what GCC says of it."""
        first, harness = self.harness() if self._function else (self._definition.source, None)
        if harness and harness.gaps:
            advice = "save the harness with --save-harness FILE.c, complete it, and verify that file"
            raise Undecided(Reason.UNSUPPORTED, f"no harness can be written, as {harness.gaps[0]}", advice)
        ending = b"\n\n#undef main\n" + marker(HARNESS) + os.fsencode(harness.text) if harness else b""
        text = self._text(first, ending)
        try:
            checked = self._reader(first).check(text)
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
        self._check_replacements(text)
        self._check_mixed_dialects()
        return text, self._linker().check(text) if len(units) > 1 else checked, harness

    def unchecked(self) -> str:
        is_alone = len(self._files) == 1 and not self._database and not self._function
        return self._text(self._definition.source) if is_alone else self.assembled()[0]

    def lost_claims(self) -> list[Unchecked]:
        """What the files claim and their text does not have, going by those that have been preprocessed."""
        return [claim for path, reader in self._readers.items() for claim in self._unchecked[path, reader.std]]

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
        # Which of its dialects a file is in follows from these texts, and takes longer to find out.
        texts = [(std, self._with_macros(path, std)) for path in self._files for std in self._dialects(path)]
        return hashlib.sha256(ascii((terms, texts, self._unchecked)).encode()).digest()

    def _with_macros(self, path: Path, std: str) -> str:
        try:
            return self._text_in(self._preprocessor.in_dialect(std), path, more=("-dD",))
        except InputError as error:
            return str(error)

    def harness(self) -> tuple[Path, Harness]:
        """With the file that defines the function."""
        from verijury.c.harness.target import listed_functions

        function, first = str(self._function), None
        if not re.fullmatch(r"[A-Za-z_$][\w$]*", function):
            raise UsageError(f"the function must be given by its name, not as {function!r}")
        for path in sorted(self._files, key=lambda path: not defines(self._files[path], function)):
            program = Program(self._text(path), entry=function)
            if function in program.functions:
                return path, self._harness_in(path, program, function)
            self._reader(path).check(program.text)
            first = first or listed_functions(program, path, function)
        raise InputError(
            f"no function {function} is defined" + (f"; there are {first}" if first else ""),
            str(self._definition.source),
        )

    def _harness_in(self, path: Path, program: Program, function: str) -> Harness:
        from verijury.c.harness.target import write_harness

        data_model, context = self._definition.data_model, self._preprocessor.context
        try:
            return write_harness(program, function, self._options, data_model, context)
        except (Undecided, UsageError):
            # If the file is not valid C, that is the cause.
            self._reader(path).check(program.text)
            raise

    def _checked_text(self, path: Path) -> str:
        self._reader(path).check(text := self._text(path))
        return text

    def _linker(self) -> Preprocessor:
        return self._preprocessor.in_dialect(compiled_as(reader.std for reader in self._readers.values()))

    def _check_mixed_dialects(self) -> None:
        """The characters of such a string are unsigned in C23 only, and it cannot be respelled."""
        for path, reader in self._readers.items():
            if reader.compiler.std != self._linker().compiler.std and re.search(
                r'\bu8"', Program(self._text(path)).code
            ):
                raise Undecided(Reason.UNSUPPORTED, f"{path} has a UTF-8 string of C23, and is linked with older C")

    def _dialects(self, path: Path) -> tuple[str, ...]:
        """The dialects that the file may be in. It is in the first in which GCC accepts it."""
        entry = self._entry(path)
        if std := self._options.std or (entry and entry.std):
            if std not in DIALECTS:
                detail = f"{path} is built with -std={std}, which is not supported"
                raise Undecided(Reason.UNSUPPORTED, detail, "name another dialect with --std")
            return (std,)
        if self._preprocessor.compiler.defaults_to_c23 and not self._definition.is_sv_comp:
            return (C23, BEFORE_C23)
        return (BEFORE_C23,)

    def _reader(self, path: Path) -> Preprocessor:
        """The preprocessor for the file's dialect. If GCC accepts it in none, the error is that of the first."""
        if path not in self._readers:
            readers = [self._preprocessor.in_dialect(std) for std in self._dialects(path)]
            accepting = (reader for reader in readers if len(readers) == 1 or self._accepts(reader, path))
            self._readers[path] = next(accepting, readers[0])
        return self._readers[path]

    def _accepts(self, reader: Preprocessor, path: Path) -> bool:
        try:
            reader.check(self._text_in(reader, path))
        except InputError:
            return False
        return True

    def _text(self, path: Path, ending: bytes = b"") -> str:
        return self._text_in(self._reader(path), path, ending)

    def _text_in(self, gcc: Preprocessor, path: Path, ending: bytes = b"", more: tuple[str, ...] = ()) -> str:
        if (key := (path, gcc.std, ending, more)) not in self._texts:
            self._texts[key] = gcc.respelled(self._preprocessed(gcc, path, ending, more))
        return self._texts[key]

    def _preprocessed(self, gcc: Preprocessor, path: Path, ending: bytes, more: tuple[str, ...]) -> str:
        raw, flags = self._files[path], self._flags(path)
        if path != self._definition.source:
            compiled(gcc.context).linked.append(path)
        keeps_assertions = not any(map(defines_ndebug, listed(self._options.define)))
        keeping = [_KEEP_ASSERTIONS] if keeps_assertions else []
        preprocessed = gcc.preprocess(path, raw, [*flags, *keeping, *more], ending)
        if (path, gcc.std) not in self._unchecked:
            unit = Unit(path, raw, [*flags, *keeping], preprocessed)
            self._unchecked[path, gcc.std] = find_unchecked(unit, self._definition, keeps_assertions, gcc)
        if any(one.kind == "NDEBUG" for one in self._unchecked[path, gcc.std]):
            # Code that the assertions need may be gone, so they could fail wrongly. The file is taken as it is written.
            preprocessed = gcc.preprocess(path, raw, [*flags, *more], ending)
        return preprocessed.text

    def _entry(self, path: Path) -> Entry | None:
        return self._database.entry(path, self._files[path]) if self._database else None

    def _flags(self, path: Path) -> list[str]:
        flags = [word for folder in listed(self._options.include) for word in ("-I", whole_path(folder))]
        if entry := self._entry(path):
            if entry.refused:
                raise Undecided(
                    Reason.UNSUPPORTED,
                    f"{path} is built with {entry.refused}, which is not supported",
                    _WITHOUT_THE_BUILD,
                )
            if entry.target and self._options.data_model is None:
                advice = "--data-model ILP32 or LP64 verifies it as code for Linux on x86, where char is signed"
                raise UsageError(f"{path} is built for another machine ({entry.target}); {advice}")
            flags += [*entry.macro_flags, *entry.flags]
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
        program = Program(text)
        variables = {name for name in program.variables if program.is_only_declared(name)}
        lacking = {name for name in program.externals | variables if not library.in_c_library(name)}
        lacking |= {name for name, item in program.functions.items() if is_weak(program, item)}
        lacking = {name for name in lacking if not name.startswith("__") and not library.is_builtin(name)}
        contents = self._others() if lacking else {}
        for name in sorted(lacking):
            self._preprocessor.context.budget.check()
            offers = [path for path, content in contents.items() if _offers(content, name, name in variables)]
            if len(offers) == 1 and (self._function or not defines(contents[offers[0]], "main")):
                short = Path(os.path.relpath(offers[0])) if offers[0].is_relative_to(Path.cwd()) else offers[0]
                if short not in self._files:
                    self._files[short] = contents[offers[0]]
                    yield short

    def _others(self) -> dict[Path, bytes]:
        """The files of the build that are not in the program, with their contents."""
        have = set(map(os.path.realpath, self._files))
        listed = self._database.files if self._database else []
        return {path: read_raw(path, SOURCE_LIMIT) for path in listed if os.path.realpath(path) not in have}

    def _check_replacements(self, text: str) -> None:
        """Another file may replace a weak definition or one of the C library, or be a mock for another program."""
        if not self._database:
            return
        program = Program(text)
        weak = {
            declarator.name
            for item in program.live
            if any(attribute.name == "weak" for one in program.extensions(item) for attribute in one.attributes)
            for declarator in item.declarators
        }
        names = sorted(weak | set(filter(library.in_c_library, program.externals)))
        for path, content in self._others().items() if names else ():
            self._preprocessor.context.budget.check()
            for name in names:
                if _offers(content, name, name in program.variables) and self._has_a_definition(path, content, name):
                    detail = f"{path} defines {name} too, and it is not known whether the program is linked with that"
                    advice = (
                        "name that file if it is; if not, pass --no-compile-commands and give the flags with -I and -D"
                    )
                    raise Undecided(Reason.UNSUPPORTED, detail, advice)

    def _has_a_definition(self, path: Path, content: bytes, name: str) -> bool:
        """One for systems that lack the function is often under an `#if`."""
        entry = self._database.entry(path, content) if self._database else None
        try:
            program = Program(
                self._preprocessor.preprocess(path, content, entry.flags if entry else ()).text, entry=name
            )
        except InputError:
            return True
        return name in program.functions or (name in program.variables and not program.is_only_declared(name))


def _offers(content: bytes, name: str, is_variable: bool) -> bool:
    word = re.escape(name.encode())
    if name.encode() not in content or re.search(rb"\bstatic\b[\w\s*]*\b%s\b" % word, without_comments(content)):
        return False
    variable = rb"(?m)^(?!extern|typedef)\w[\w \t*,]*[ \t*]%s\s*[\[=;,]" % word
    return bool(re.search(variable, without_comments(content))) if is_variable else defines(content, name)
