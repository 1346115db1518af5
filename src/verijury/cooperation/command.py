"""A command-line verifier, described by its command and by how its output maps to verdicts."""

import copy
import math
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from verijury.core.actor import Context
from verijury.core.data_models import DATA_MODELS
from verijury.core.errors import InputError, UsageError
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.files.read import read_raw
from verijury.jury.external import Job, Outsider, Reply
from verijury.process.run import PROVER_STACK, Command, Exit, run
from verijury.process.sandbox import Confinement
from verijury.registry.languages import DEFAULT, language_named
from verijury.registry.tools import tool_named
from verijury.tools.find import described_version, find
from verijury.tools.tool import Program

PLACEHOLDERS = ("program", "property", "witness", "data_model", "bits", "error_function", "seconds", "here")
WITNESS_LIMIT = 32_000_000
LONGEST_NAME = 64
#: A rule may take the time that is left, within these bounds. A user's expression can backtrack without end.
_LEAST_MATCHING_SECONDS = 0.5
_MOST_MATCHING_SECONDS = 5.0
#: Stands for no limit in `{seconds}`.
_ENDLESS_SECONDS = 1e9
#: `{name}`, or `{{word}}` for a plain `{word}`. Other braces, such as those of a shell script, stay as they are.
_PLACEHOLDER = re.compile(r"\{\{(?P<escaped>\w+)\}\}|(?<!\$)\{(?P<name>[A-Za-z_]\w*)\}")


class BadDescription(UsageError):
    """`key` is the part of the description that is at fault."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


@dataclass(frozen=True)
class Rule:
    """A run matches if it exits with one of `exit` and some line matches `output`, as far as those are given."""

    output: str | None = None
    exit: int | Sequence[int] | None = None

    def __post_init__(self) -> None:
        if self.output is None and self.exit is None:
            raise BadDescription("", "a rule needs `output`, `exit` or both")
        if self.exit is not None:
            _check_codes(self._codes)
        if self.output is not None:
            _check_expression(self.output)

    @property
    def _codes(self) -> Sequence[int]:
        if self.exit is None:
            return []
        return self.exit if isinstance(self.exit, Sequence) else [self.exit]

    def matches(self, result: Exit, seconds: float) -> bool:
        """Raises `Undecided` if the search takes too long. `seconds` is the time that is left."""
        if self.exit is not None and result.code not in self._codes:
            return False
        if self.output is None:
            return True
        text = result.text.replace("\r\n", "\n")
        patience = min(max(seconds, _LEAST_MATCHING_SECONDS), _MOST_MATCHING_SECONDS)
        try:
            # Unlike `re`, this library has a timeout, and lets other threads run meanwhile.
            return bool(regex.search(self.output, text, regex.MULTILINE, concurrent=True, timeout=patience))
        except TimeoutError:
            raise Undecided(Reason.CRASH, f"its rule {self.output!r} takes too long on its output") from None


class CommandVerifier(Outsider):
    """The arguments are the keys of a TOML description. `here` is the folder that relative programs are in."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        *,
        language: str | None = None,
        true: Rule | None = None,
        false: Rule | None = None,
        unknown: Rule | None = None,
        parameters: Mapping[str, object] | None = None,
        environment: Mapping[str, str] | None = None,
        witness: str = "witness",
        data_models: Sequence[str] | None = None,
        fail: str | None = None,
        stop: str | None = None,
        here: str | os.PathLike[str] = ".",
    ) -> None:
        _check_name(name)
        _check_command(command)
        if true is None and false is None:
            raise BadDescription("", "there must be a rule for `true`, for `false` or for both")
        self.language = _checked_language(language, {"data_models": data_models, "fail": fail, "stop": stop})
        _check_statements(fail, stop)
        _check_witness(witness)
        self._parameters = _checked_settings("parameters", parameters)
        self._environment = _checked_settings("environment", environment)
        self.told = _fields_told(command, self._environment, self._parameters)
        _check_data_models(data_models)

        self.name = name
        self.origin = tuple(command)
        self.proves = true is not None
        self.parameters = tuple(self._parameters)
        self.data_models = data_models
        self.fail = fail
        self.stop = stop
        self._command = tuple(command)
        self._witness = witness
        self._here = Path(here).absolute()
        rules = {Verdict.TRUE: true, Verdict.FALSE: false, Verdict.UNKNOWN: unknown}
        self._rules = {verdict: rule for verdict, rule in rules.items() if rule is not None}
        self.promises = tuple(verdict for verdict in self._rules if verdict is not Verdict.UNKNOWN)

    def configured(self, parameters: Mapping[str, object]) -> "CommandVerifier":
        if unknown := parameters.keys() - self._parameters.keys():
            raise UsageError(f"{self.name} has no parameter {min(unknown)!r}")
        if not _are_settings(parameters):
            raise UsageError(f"the parameters of {self.name} must be text or numbers")
        changed = copy.copy(self)
        changed._parameters = {**self._parameters, **parameters}
        return changed

    def absence(self) -> Undecided | None:
        if self._program():
            return None
        word = self._command[0]
        tool = tool_named(word)
        advice = tool.how_to_get if tool else f"put {word} on PATH, or give its path"
        return Undecided(Reason.MISSING, f"{word} is not installed, or not executable", advice)

    def versions(self) -> list[str]:
        tool = tool_named(self._command[0])
        return [described_version(tool)] if tool else []

    def _program(self) -> Program | None:
        """The command's first word is a path from `here`, the name of one of Verijury's tools, or a name on PATH."""
        word = _filled(self._command[0], {"here": self._here, **self._parameters})
        if "/" in word:
            path = shutil.which(self._here / word)
        elif tool := tool_named(word):
            return find(tool)
        else:
            path = shutil.which(word)
        return Program((os.path.abspath(path),)) if path else None

    def ask(self, job: Job, context: Context) -> Reply:
        result = run(self._command_for(job, context.budget.left), context)
        holds = self._holds(result, context.whole.left)
        try:
            return Reply(holds, read_raw(job.folder / self._witness, WITNESS_LIMIT))
        except InputError:
            return Reply(holds)

    def _command_for(self, job: Job, seconds: float) -> Command:
        values = {
            **job._asdict(),
            "witness": job.folder / self._witness,
            "bits": 32 if job.data_model == "ILP32" else 64,
            "seconds": math.ceil(min(seconds, _ENDLESS_SECONDS)),
            "here": self._here,
            **self._parameters,
        }
        # A program that is not found is started all the same, and the failure to start it is the message.
        program = self._program() or Program((self._command[0],))
        arguments = [_filled(word, values) for word in self._command[1:]]
        variables = {name: _filled(str(value), values) for name, value in self._environment.items()}
        return Command(
            [*program.argv, *arguments],
            job.folder,
            {**program.environment, **variables},
            stack=PROVER_STACK,
            # The user chose this command, which may start a container, ask a licence server or keep a cache.
            confinement=Confinement.NONE,
            member=True,
        )

    def _holds(self, result: Exit, seconds: float) -> bool:
        """The tool's verdict. Raises `Undecided` unless it is true or false beyond doubt."""
        matching = {verdict: rule for verdict, rule in self._rules.items() if rule.matches(result, seconds)}
        # An exit code that looks like a kill is no crash if a matching rule names it. A signal always is.
        is_code_expected = any(rule.exit is not None for rule in matching.values())
        if result.code < 0 or (result.looks_killed and not is_code_expected):
            raise Undecided(Reason.CRASH, f"it crashed {result.ending}")
        if Verdict.UNKNOWN in matching:
            raise Undecided(Reason.INCONCLUSIVE, f"it gave up {result.ending}")
        if Verdict.TRUE in matching and Verdict.FALSE in matching:
            raise Undecided(Reason.INCONCLUSIVE, "its output matches the rules for both true and false")
        if Verdict.FALSE in matching:
            return False
        if Verdict.TRUE not in matching:
            raise Undecided(Reason.INCONCLUSIVE, f"its output matches no rule {result.ending}")
        # A tool may print its word for a proof and fail afterwards. So a proof needs the code 0, or a code of its rule.
        if result.code != 0 and matching[Verdict.TRUE].exit is None:
            raise Undecided(Reason.CRASH, f"it said true, but failed {result.ending}")
        return True


def _filled(word: str, values: Mapping[str, object]) -> str:
    def replacement(placeholder: re.Match[str]) -> str:
        if placeholder["escaped"]:
            return "{" + placeholder["escaped"] + "}"
        return str(values.get(placeholder["name"], placeholder[0]))

    return _PLACEHOLDER.sub(replacement, word)


def _fields_told(
    command: Sequence[str], environment: Mapping[str, object], parameters: Mapping[str, object]
) -> frozenset[str]:
    """What the tool learns through its placeholders; see `Outsider.told`. Raises `BadDescription`."""
    if clashes := parameters.keys() & set(PLACEHOLDERS):
        raise BadDescription("parameters", f"{min(clashes)!r} is a placeholder, and cannot be a parameter")
    # `property_name` is not reserved, as descriptions in format 1 may have a parameter of that name.
    known = (*PLACEHOLDERS, "property_name", *parameters)
    used = _placeholders_in("command", command, known) | _placeholders_in("environment", environment.values(), known)
    return frozenset("data_model" if name == "bits" else name for name in used - parameters.keys())


def _placeholders_in(key: str, words: Iterable[object], known: Sequence[str]) -> set[str]:
    placeholders = _PLACEHOLDER.finditer(" ".join(map(str, words)))
    names = [placeholder["name"] for placeholder in placeholders if placeholder["name"]]
    for name in names:
        if name not in known:
            raise BadDescription(key, f"the placeholders are {', '.join(known)}; {{{name}}} is not one")
    return set(names)


# A description comes from a file or from a user's code, so these checks take values of any type.


def _check_codes(codes: Sequence[object]) -> None:
    # To `isinstance`, a Boolean is an `int`.
    if not codes or any(type(code) is not int for code in codes):
        raise BadDescription("exit", "`exit` must be a whole number or a list of them")


def _check_expression(expression: object) -> None:
    if not isinstance(expression, str) or not expression:
        raise BadDescription("output", "`output` must be a regular expression")
    try:
        regex.compile(expression)
    except (regex.error, RecursionError, OverflowError) as error:
        raise BadDescription("output", f"`output` is not a regular expression: {error}") from None


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and name.isprintable() and 1 <= len(name.strip()) <= LONGEST_NAME):
        raise BadDescription("name", f"`name` must be text of 1 to {LONGEST_NAME} characters")


def _check_command(command: object) -> None:
    words = command if isinstance(command, Sequence) and not isinstance(command, str) else []
    if not words or not all(map(_is_word, words)):
        raise BadDescription("command", '`command` must be a list of words, such as ["tool", "{program}"]')


def _checked_language(name: object, keys_for_c: Mapping[str, object]) -> str | None:
    if name is None:
        return None
    try:
        language = language_named(str(name))
    except UsageError as error:
        raise BadDescription("language", str(error)) from None
    for key, value in keys_for_c.items():
        if value is not None and language is not DEFAULT:
            raise BadDescription(key, f"`{key}` is for {DEFAULT.name}, and the tool is for {language.name}")
    return language.name


def _check_statements(fail: object, stop: object) -> None:
    is_one_lacking = (fail is None) != (stop is None)
    if is_one_lacking or not (_is_word(fail or "") and _is_word(stop or "")):
        given_key = "fail" if stop is None else "stop"
        raise BadDescription(given_key, "`fail` and `stop` go together, and are C statements")


def _check_witness(witness: str) -> None:
    if not _is_word(witness) or os.path.isabs(witness) or ".." in Path(witness).parts or not Path(witness).name:
        raise BadDescription("witness", "`witness` must be a file name within the tool's working folder")


def _checked_settings(key: str, settings: object) -> dict[str, object]:
    if not settings:
        return {}
    if not isinstance(settings, Mapping) or not _are_settings(settings):
        raise BadDescription(key, f"`{key}` must give text or numbers by name")
    return dict(settings)


def _check_data_models(data_models: object) -> None:
    if data_models is None:
        return
    if not isinstance(data_models, list | tuple) or any(name not in DATA_MODELS for name in data_models):
        raise BadDescription("data_models", f"`data_models` must be a list of {' and '.join(DATA_MODELS)}")


def _are_settings(settings: Mapping[str, object]) -> bool:
    has_names = all(str(name).isidentifier() for name in settings)
    has_types = all(isinstance(value, str | int | float | os.PathLike) for value in settings.values())
    return has_names and has_types and all(_is_word(str(value)) for value in settings.values())


def _is_word(word: object) -> bool:
    """No argument or variable of a process can hold a NUL."""
    return isinstance(word, str) and "\0" not in word
