"""Having GCC preprocess and check one file."""

import os
import re
from array import array
from collections.abc import Callable, Sequence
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

#: GCC takes minutes or crashes on brackets that are nested without end.
NESTING_LIMIT = 10_000
#: Headers that keep a newer glibc to constructs that the provers read.
_GLIBC_HEADERS = Path(__file__).with_name("include")
#: A `.i` file with a directive or a continued line is not preprocessed, whatever its name says.
_NEEDS_PREPROCESSING = re.compile(rb"^[ \t]*#[ \t]*(?:include|define|if|line)|\\\r?$", re.MULTILINE)
#: The start of a line marker whose file is not named from the root.
_RELATIVE_MARKER = re.compile(r'(?P<start>\n# \d+) "(?!/)(?P<file>(?:[^"\\\n]|\\.)*+)"')
#: DOS editors end a file with it.
_CTRL_Z = b"\x1a"


class Preprocessed(NamedTuple):
    text: str
    #: All the other files that GCC read for the text.
    headers: tuple[Path, ...]


class Preprocessor:
    """For files of the dialect `std`. Its `compiler` takes their text once that is `respelled`."""

    def __init__(self, compiler: Compiler, scratch: Path, context: Context, std: str = BEFORE_C23) -> None:
        self.compiler = compiler._replace(std=compiled_as([std]))
        self.scratch = scratch
        self.context = context
        self.std = std
        self._checked: dict[str, Exit] = {}

    def in_dialect(self, std: str) -> "Preprocessor":
        return Preprocessor(self.compiler, self.scratch, self.context, std)

    def respelled(self, text: str) -> str:
        return respelled(text, self.std, self.compiler.major_version, self.compiler.data_model)

    def job(self, path: Path, raw: bytes, flags: Sequence[str]) -> Job:
        """What `preprocess` has GCC do, for a batch that does it ahead."""
        source = _source_of(path, raw)
        arguments = self._arguments(path, source, flags, has_ending=False)
        return Job(path, tuple(self.compiler.argv(arguments)), marker(path) + source)

    def preprocess(self, path: Path, raw: bytes, flags: Sequence[str] = (), ending: bytes = b"") -> Preprocessed:
        """`raw` is the content of the file at `path`, and `ending` is code that is to follow it."""
        source = _source_of(path, raw)
        arguments = self._arguments(path, source, flags, has_ending=bool(ending))
        compiled(self.context).files.add(path)
        output = self._output_of(arguments, marker(path) + source + ending, path)
        return self._read(output, path)

    def check(self, text: str) -> Exit:
        """Raises `InputError` for what is not valid C. The result has GCC's warnings."""
        if text not in self._checked:
            files = {"program.i": text.encode("latin-1")}
            result = self.compiler.run(["-fsyntax-only", "program.i"], self.scratch, self.context, files, warn=True)
            if result.code:
                raise self._error_in(result, source=None)
            self._checked[text] = result
        return self._checked[text]

    def _arguments(self, path: Path, source: bytes, flags: Sequence[str], *, has_ending: bool) -> list[str]:
        """`flags` are the user's, such as -I and -D."""
        is_preprocessed = path.suffix.lower() == ".i" and not _NEEDS_PREPROCESSING.search(source)
        arguments = ["-E"]
        if not is_preprocessed:
            arguments += flags
            arguments += ["-isystem", str(_GLIBC_HEADERS)]  # They are found before the system's own.
        elif has_ending:
            # The ending needs the preprocessor. GCC's own macros, such as `linux`, must not touch the rest again.
            arguments += ["-undef", *flags]
        else:
            arguments += ["-fpreprocessed"]  # Only comments are removed.
        arguments += [flag_of(self.std)]  # It overrides the compiler's own -std, which is for the respelled text.
        arguments += ["-MD"]  # List the files that are read, as a rule for Make.
        arguments += ["-MT", TARGET]  # A fixed target, so that the rule is easy to read.
        arguments += ["-x", "c", "-"]  # GCC reads the bytes that were checked here, and not the file again.
        return arguments

    def _output_of(self, arguments: list[str], content: bytes, path: Path) -> Output:
        """Run GCC in the folder of `path`, so that it finds the headers there. A batch may have done so already."""
        if output := take_output(Job(path, tuple(self.compiler.argv(arguments)), content), self.context):
            return output
        rule = self.scratch.absolute() / "read.d"
        arguments = [*arguments, "-MF", str(rule)]
        folder = path.absolute().parent
        result = self.compiler.run(arguments, self.scratch, self.context, {"source.c": content}, beside=folder)
        if result.code:
            raise self._error_in(result, source=path)
        return Output(result.stdout, rule.read_bytes())

    def _read(self, output: Output, path: Path) -> Preprocessed:
        """The text, with line markers that name each file as seen from the user's working folder."""
        folder = path.absolute().parent
        header_names = [name for name in prerequisites(output.rule) if name != "-"]
        headers = tuple(_below(folder, name) for name in header_names)
        compiled(self.context).files.update(headers)
        if len(output.text) > SOURCE_LIMIT:
            raise InputError(f"preprocessed, the file is over the limit of {SOURCE_LIMIT:,} bytes", str(path))
        # GCC names the headers that it finds beside the source from there.
        nearby = {name for name in header_names if not os.path.isabs(name) and name != str(path)}
        text = _with_whole_paths(output.text.decode("latin-1"), nearby, folder)
        _check_nesting(text, path)
        if not path.is_absolute():
            # Like the file itself, the headers below the working folder go by their short names.
            text = _with_short_paths(text)
        return Preprocessed(text, headers)

    def _error_in(self, result: Exit, source: Path | None) -> InputError | Undecided:
        """Why GCC failed. `source` is the file in whose folder it ran, if it did."""
        error = first_error(result)
        if error is None:
            return Undecided(Reason.CRASH, f"gcc failed: {complaint(result)}")
        fault = self.compiler.fault
        if fault and "No such file" in error.cause and "No such file" in fault.detail:
            # The probe lacked a header too, so the machine is to blame and not the program.
            return fault
        file = self._whole_name(error.file)
        if source and file != str(source) and (source.parent / file).is_file():
            file = str(source.parent / file)
        hint = "; name its folder with -I" if error.cause.endswith(".h: No such file or directory") else ""
        return InputError(error.cause + hint, file, error.line, error.column)

    def _whole_name(self, reported: str) -> str:
        """Of a file's name with a line break in it, GCC's message has only the end on its line."""
        for file in compiled(self.context).files:
            if str(file).endswith(f"\n{reported}"):
                return str(file)
        return reported


def _source_of(path: Path, raw: bytes) -> bytes:
    """The file's content as GCC is given it. Raises `InputError` for a file that GCC would misread."""
    source = without_bom(raw).rstrip(_CTRL_Z)
    if b"\0" in source:
        line = source.count(b"\n", 0, source.index(b"\0")) + 1
        raise InputError("expected C source, but found a NUL byte; save the file as UTF-8", str(path), line)
    if "\r" in str(path):
        raise InputError("GCC cannot take a file whose name has a carriage return; rename it", str(path))
    return source


def marker(path: Path | str, line: int = 1) -> bytes:
    """The line marker that makes GCC report the next line as this one, under the user's name for the file."""
    return f'# {line} "{_escaped(path)}"\n'.encode("latin-1")


def _escaped(path: Path | str) -> str:
    """A file's name as it stands between the quotes of a line marker, with one character for each byte."""
    name = os.fsencode(path).decode("latin-1")
    return re.sub(r'[\\"\x00-\x1f]', lambda character: f"\\{ord(character[0]):03o}", name)


@lru_cache(maxsize=4096)
def _below(folder: Path, file: str) -> Path:
    """The files of a project have the same headers, and to make their paths takes a tenth as long as GCC does."""
    return folder / file


def _with_whole_paths(text: str, files: set[str], folder: Path) -> str:
    """Puts the folder before each of these files in the line markers."""

    def whole(line: re.Match[str]) -> str:
        file = unquote(line["file"]).removeprefix("./")
        if file == "<stdin>":
            return f'{line["start"]} "<input>"'
        if file in files:
            return f'{line["start"]} "{_escaped(folder / file)}"'
        return line[0]

    return _substituted(_RELATIVE_MARKER, whole, text)


def _with_short_paths(text: str) -> str:
    """Takes the working folder off the files in the line markers."""
    working_folder = _escaped(os.path.join(Path.cwd(), ""))
    if f' "{working_folder}' not in text:
        return text
    return _substituted(re.compile(rf'(\n# \d+) "{re.escape(working_folder)}(?:\./)*'), r'\1 "', text)


def _substituted(pattern: re.Pattern[str], replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
    """For a pattern that begins with a line break, which is found faster than `^`. It may match the first line too."""
    return pattern.sub(replacement, "\n" + text).removeprefix("\n")


def _check_nesting(text: str, path: Path) -> None:
    """The text may have megabytes, so no loop in Python goes over it."""
    if text.count("(") + text.count("{") <= NESTING_LIMIT:
        return
    # Each opening bracket becomes the signed byte 1, each closing one -1, and all else is deleted.
    to_steps = bytes.maketrans(b"({)}", b"\x01\x01\xff\xff")
    all_else = bytes(set(range(256)) - set(b"(){}"))
    steps = array("b", mask(text).encode("latin-1").translate(to_steps, all_else))
    if max(accumulate(steps), default=0) > NESTING_LIMIT:
        raise InputError(f"brackets are nested deeper than the limit of {NESTING_LIMIT:,}", str(path))
