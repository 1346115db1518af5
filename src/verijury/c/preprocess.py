"""Having GCC preprocess and check one file."""

import os
import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.lexer import mask
from verijury.c.analysis.program import unquote
from verijury.c.batch import Job, Output, take_output
from verijury.c.compiled import TARGET, compiled, prerequisites
from verijury.c.compiler import Compiler, complaint, first_error
from verijury.c.definition import SOURCE_LIMIT
from verijury.c.dialects import BEFORE_C23, compiled_as, flag_of, respelled
from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import without_bom
from verijury.process.run import Exit

NESTING_LIMIT = 10_000
#: Headers that keep a newer glibc to constructs that the provers read.
_GLIBC_HEADERS = Path(__file__).with_name("include")
_NEEDS_PREPROCESSING = re.compile(rb"^[ \t]*#[ \t]*(?:include|define|if|line)|\\\r?$", re.MULTILINE)


class Preprocessed(NamedTuple):
    """`headers` are all the other files that GCC read for the text."""

    text: str
    headers: tuple[Path, ...]


class Preprocessor:
    """For files of the dialect `std`. Its `compiler` takes their text once that is `respelled`."""

    def __init__(self, compiler: Compiler, scratch: Path, context: Context, std: str = BEFORE_C23) -> None:
        self.compiler = compiler._replace(std=compiled_as([std]))
        self.scratch, self.context, self.std = scratch, context, std
        self._checked: dict[str, Exit] = {}

    def in_dialect(self, std: str) -> "Preprocessor":
        return Preprocessor(self.compiler, self.scratch, self.context, std)

    def respelled(self, text: str) -> str:
        return respelled(text, self.std, self.compiler.major_version, self.compiler.data_model)

    def job(self, path: Path, raw: bytes, flags: Sequence[str]) -> Job:
        """What `preprocess` has GCC do, for a batch that does it ahead."""
        arguments, content = self._input(path, raw, flags, b"")
        return Job(path, tuple(self.compiler.argv(arguments)), content)

    def _input(self, path: Path, raw: bytes, flags: Sequence[str], ending: bytes) -> tuple[list[str], bytes]:
        """GCC's arguments and its standard input."""
        source = without_bom(raw).rstrip(b"\x1a")
        if b"\0" in source:
            line = source.count(b"\n", 0, source.index(b"\0")) + 1
            raise InputError("expected C source, but found a NUL byte; save the file as UTF-8", str(path), line)
        if "\r" in str(path):
            raise InputError("GCC cannot take a file whose name has a carriage return; rename it", str(path))
        finished = path.suffix.lower() == ".i" and not _NEEDS_PREPROCESSING.search(source)
        arguments = ["-E", *flags, "-isystem", str(_GLIBC_HEADERS)]
        if finished:
            arguments = ["-E", "-undef", *flags] if ending else ["-E", "-fpreprocessed"]
        # -MD lists the files that are read.
        arguments += [flag_of(self.std), "-MD", "-MT", TARGET, "-x", "c", "-"]
        return arguments, marker(path) + source + ending

    def preprocess(self, path: Path, raw: bytes, flags: Sequence[str] = (), ending: bytes = b"") -> Preprocessed:
        """`ending` is code that follows the file's own."""
        arguments, content = self._input(path, raw, flags, ending)
        compiled(self.context).files.add(path)
        output = take_output(Job(path, tuple(self.compiler.argv(arguments)), content), self.context)
        if output is None:
            rule = self.scratch.absolute() / "read.d"
            result = self.run([*arguments, "-MF", str(rule)], {"source.c": content}, beside=path)
            output = Output(result.stdout, rule.read_bytes())
        folder, read = path.absolute().parent, [file for file in prerequisites(output.rule) if file != "-"]
        headers = tuple(_below(folder, file) for file in read)
        compiled(self.context).files.update(headers)
        if len(output.text) > SOURCE_LIMIT:
            raise InputError(f"preprocessed, the file is over the limit of {SOURCE_LIMIT:,} bytes", str(path))
        # GCC names the headers that it finds beside the source from there.
        nearby = {file for file in read if not os.path.isabs(file) and file != str(path)}
        text = _with_whole_paths(output.text.decode("latin-1"), nearby, folder)
        _check_nesting(text, path)
        # Like the file itself, headers below the working folder go by their short names.
        here = marker(Path.cwd() / "x").decode("latin-1")[3:-3]
        is_short = here in text and not path.is_absolute()
        if is_short:
            text = re.sub(rf"(\n# \d+){re.escape(here)}(?:\./)*", r'\1 "', "\n" + text)[1:]
        return Preprocessed(text, headers)

    def check(self, text: str) -> Exit:
        """Raises `InputError` for what is not valid C. The result has GCC's warnings."""
        if text not in self._checked:
            files = {"program.i": text.encode("latin-1")}
            self._checked[text] = self.run(["-fsyntax-only", "program.i"], files, warn=True)
        return self._checked[text]

    def run(
        self, arguments: Sequence[str], files: dict[str, bytes], warn: bool = False, beside: Path | None = None
    ) -> Exit:
        """`beside` is the source that the one of the `files` stands for."""
        folder = beside and beside.absolute().parent
        result = self.compiler.run(arguments, self.scratch, self.context, files, warn, folder)
        if not result.code:
            return result
        error = first_error(result)
        if error is None:
            raise Undecided(Reason.CRASH, f"gcc failed: {complaint(result)}")
        if (fault := self.compiler.fault) and "No such file" in error.cause and "No such file" in fault.detail:
            raise fault
        hint = "; name its folder with -I" if error.cause.endswith(".h: No such file or directory") else ""
        # Of a name with a line break, GCC's message has only the end on its line.
        whole = (str(file) for file in compiled(self.context).files if str(file).endswith(f"\n{error.file}"))
        file = next(whole, error.file)
        if beside and file != str(beside) and (beside.parent / file).is_file():
            file = str(beside.parent / file)
        raise InputError(error.cause + hint, file, error.line, error.column)


def marker(path: Path | str) -> bytes:
    """The line that makes GCC report places under the user's name for the file."""
    name = re.sub(rb'[\\"\x00-\x1f]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path))
    return b'# 1 "%s"\n' % name


@lru_cache(maxsize=4096)
def _below(folder: Path, file: str) -> Path:
    """The files of a project have the same headers, and to make their paths takes a tenth as long as GCC does."""
    return folder / file


def _with_whole_paths(text: str, files: set[str], folder: Path) -> str:
    """Those of the line markers that name one of these files in the folder."""

    def whole(line: re.Match[str]) -> str:
        file = unquote(line[2]).removeprefix("./")
        if file == "<stdin>":
            return f'{line[1]} "<input>"'
        return line[1] + marker(folder / file).decode("latin-1")[3:-1] if file in files else line[0]

    return re.sub(r'(\n# \d+) "(?!/)((?:[^"\\\n]|\\.)*+)"', whole, "\n" + text)[1:]


def _check_nesting(text: str, path: Path) -> None:
    """GCC takes minutes or crashes on brackets that are nested without end."""
    if text.count("(") + text.count("{") <= NESTING_LIMIT:
        return
    others = bytes(set(range(256)) - set(b"(){}"))
    steps = array("b", mask(text).encode("latin-1").translate(bytes.maketrans(b"({)}", b"\1\1\xff\xff"), others))
    if max(accumulate(steps), default=0) > NESTING_LIMIT:
        raise InputError(f"brackets are nested deeper than the limit of {NESTING_LIMIT:,}", str(path))
