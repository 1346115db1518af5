"""A command-line verifier, described by its command and by how its output maps to verdicts."""

import copy
import math
import os
import re
import shutil
from collections.abc import Mapping, Sequence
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
_MATCHING_SECONDS = 5.0
#: Other braces, such as those of a shell script, stay as they are.
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}|(?<!\$)\{([A-Za-z_]\w*)\}")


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
        if (not self._codes and self.exit is not None) or any(type(code) is not int for code in self._codes):
            raise BadDescription("exit", "`exit` must be a whole number or a list of them")
        if self.output is not None:
            if not isinstance(self.output, str) or not self.output:
                raise BadDescription("output", "`output` must be a regular expression")
            try:
                regex.compile(self.output)
            except (regex.error, RecursionError, OverflowError) as error:
                raise BadDescription("output", f"`output` is not a regular expression: {error}") from None

    @property
    def _codes(self) -> Sequence[int]:
        return [] if self.exit is None else self.exit if isinstance(self.exit, Sequence) else [self.exit]

    def matches(self, result: Exit, seconds: float) -> bool:
        if self.output is None or (self.exit is not None and result.code not in self._codes):
            return result.code in self._codes
        text, patience = result.text.replace("\r\n", "\n"), min(max(seconds, 0.5), _MATCHING_SECONDS)
        try:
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
        if not isinstance(name, str) or not name.isprintable() or not 0 < len(name.strip()) <= 64:
            raise BadDescription("name", "`name` must be text of 1 to 64 characters")
        if isinstance(command, str) or not isinstance(command, Sequence) or not command or not _are_words(command):
            raise BadDescription("command", '`command` must be a list of words, such as ["tool", "{program}"]')
        if true is None and false is None:
            raise BadDescription("", "there must be a rule for `true`, for `false` or for both")
        self.language = _checked_language(language, {"data_models": data_models, "fail": fail, "stop": stop})
        if (fail is None) != (stop is None) or not _are_words([fail or "", stop or ""]):
            raise BadDescription(
                "fail" if stop is None else "stop", "`fail` and `stop` go together, and are C statements"
            )
        if not _are_words([witness]) or os.path.isabs(witness) or ".." in Path(witness).parts or not Path(witness).name:
            raise BadDescription("witness", "`witness` must be a file name within the tool's working folder")
        for key, table in (("parameters", parameters), ("environment", environment)):
            if not isinstance(table or {}, Mapping) or not all(map(_is_setting, (table or {}).items())):
                raise BadDescription(key, f"`{key}` must give text or numbers by name")
        self.name, self.proves, self.fail, self.stop = name, true is not None, fail, stop
        self._command, self._rules, self._witness = tuple(command), (true, false, unknown), witness
        self._parameters, self._environment = dict(parameters or {}), dict(environment or {})
        self.origin = tuple(command)
        self.promises = (Verdict.TRUE,) * (true is not None) + (Verdict.FALSE,) * (false is not None)
        self.parameters = tuple(self._parameters)
        self._here = Path(here).absolute()
        if taken := self._parameters.keys() & set(PLACEHOLDERS):
            raise BadDescription("parameters", f"{min(taken)!r} is a placeholder, and cannot be a parameter")
        # A parameter of version 1 may be named like this later placeholder, and then stands in its place.
        known = (*PLACEHOLDERS, "property_name", *self._parameters)
        used = set()
        for key, words in (("command", command), ("environment", self._environment.values())):
            for found in _PLACEHOLDER.finditer(" ".join(map(str, words))):
                if found[2] and found[2] not in known:
                    raise BadDescription(key, f"the placeholders are {', '.join(known)}; {found[0]} is not one")
                used.add(found[2])
        if data_models is not None and not (
            isinstance(data_models, list | tuple) and all(m in DATA_MODELS for m in data_models)
        ):
            raise BadDescription("data_models", f"`data_models` must be a list of {' and '.join(DATA_MODELS)}")
        self.data_models = data_models
        self.told = frozenset("data_model" if name == "bits" else name for name in used - self._parameters.keys())

    def configured(self, parameters: Mapping[str, object]) -> "CommandVerifier":
        if strange := parameters.keys() - self._parameters.keys():
            raise UsageError(f"{self.name} has no parameter {min(strange)!r}")
        if not all(map(_is_setting, parameters.items())):
            raise UsageError(f"the parameters of {self.name} must be text or numbers")
        changed = copy.copy(self)
        changed._parameters = {**self._parameters, **parameters}
        return changed

    def absence(self) -> Undecided | None:
        word = self._command[0]
        if self._program():
            return None
        tool = tool_named(word)
        advice = tool.how_to_get if tool else f"put {word} on PATH, or give its path"
        return Undecided(Reason.MISSING, f"{word} is not installed, or not executable", advice)

    def versions(self) -> list[str]:
        tool = tool_named(self._command[0])
        return [described_version(tool)] if tool else []

    def _program(self) -> Program | None:
        word = _filled(self._command[0], {"here": self._here, **self._parameters})
        if "/" not in word and (tool := tool_named(word)):
            return find(tool)
        path = shutil.which(self._here / word if "/" in word else word)
        return Program((os.path.abspath(path),)) if path else None

    def ask(self, job: Job, context: Context) -> Reply:
        witness = job.folder / self._witness
        values = {
            **job._asdict(),
            "witness": witness,
            "bits": 32 if job.data_model == "ILP32" else 64,
            "seconds": math.ceil(min(context.budget.left, 1e9)),
            "here": self._here,
            **self._parameters,
        }
        program = self._program() or Program((self._command[0],))
        argv = [*program.argv, *(_filled(word, values) for word in self._command[1:])]
        environment = {**program.environment, **{k: _filled(str(v), values) for k, v in self._environment.items()}}
        # The user chose this command, which may start a container, ask a licence server or keep a cache.
        command = Command(argv, job.folder, environment, stack=PROVER_STACK, confinement=Confinement.NONE, member=True)
        result = run(command, context)
        holds = self._read(result, context.whole.left)
        try:
            return Reply(holds, read_raw(witness, WITNESS_LIMIT))
        except InputError:
            return Reply(holds)

    def _read(self, result: Exit, seconds: float) -> bool:
        true, false, unknown = matched = [rule is not None and rule.matches(result, seconds) for rule in self._rules]
        named = any(rule and rule.exit is not None and hit for rule, hit in zip(self._rules, matched, strict=True))
        if result.code < 0 or (result.looks_killed and not named):
            raise Undecided(Reason.CRASH, f"it crashed {result.ending}")
        if unknown:
            raise Undecided(Reason.INCONCLUSIVE, f"it gave up {result.ending}")
        if true and false:
            raise Undecided(Reason.INCONCLUSIVE, "its output matches the rules for both true and false")
        if true and result.code and self._rules[0] and self._rules[0].exit is None:
            raise Undecided(Reason.CRASH, f"it said true, but failed {result.ending}")
        if not (true or false):
            raise Undecided(Reason.INCONCLUSIVE, f"its output matches no rule {result.ending}")
        return true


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


def _are_words(words: Sequence[object]) -> bool:
    return all(isinstance(word, str) and "\0" not in word for word in words)


def _is_setting(item: tuple[str, object]) -> bool:
    return (
        str(item[0]).isidentifier()
        and isinstance(item[1], str | int | float | os.PathLike)
        and "\0" not in str(item[1])
    )


def _filled(word: str, values: Mapping[str, object]) -> str:
    return _PLACEHOLDER.sub(lambda found: f"{{{found[1]}}}" if found[1] else str(values.get(found[2], found[0])), word)
