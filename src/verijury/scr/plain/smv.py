"""A model in SMV: what it claims, and NuSMV's answers with the guards that they need."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.evidence import Counterexample, Moment, Proof
from verijury.core.options import BaseOptions
from verijury.core.task import JointTask
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Finding
from verijury.scr.asking import SMV, chosen
from verijury.scr.checkers.nusmv import LONGEST_COMMAND, MODEL, Checked, checked, session

DEADLOCK = "deadlock"
_COMMANDS = {"Invar": "check_invar", "CTL": "check_ctlspec", "LTL": "check_ltlspec", "PSL": "check_pslspec"}
_TEMPORAL = re.compile(r"(?<![\w$#.])([AE]B?[GFX]|[AEGFXUVYZHOST]|BU)(?![\w$#])")
_DEAD_END = "the model has a dead end, a reachable state without a successor, which SPEC and LTLSPEC ignore"
_PROOF = Proof("symbolic model checking")


class Property(NamedTuple):
    number: int
    kind: str
    formula: str

    @property
    def invariant(self) -> str | None:
        """`p`, if it is `AG p` or `G p` without another temporal operator. A script can hold it in quotes."""
        found = re.fullmatch(r"A?G ([\w\s.()\[\]{},:;?=!<>&|+*/-]*)", self.formula)
        return found[1] if found and self.kind in ("CTL", "LTL") and not _TEMPORAL.search(found[1]) else None


class SmvTask(JointTask):
    def __init__(self, path: Path, asked: Sequence[str], text: str, properties: dict[str, Property]) -> None:
        super().__init__(SMV, path, asked)
        self.text, self.properties, self.code = text, properties, re.sub(r"(?s:/--.*?--/)|--.*", "", text)


def load(path: Path, source: str, options: BaseOptions, folder: Path, context: Context) -> SmvTask:
    """A property without a `NAME` goes by its formula. `deadlock` is asked only if nothing else is."""
    ran = session(source + "\n", "read_model; flatten_hierarchy", ["show_property {}"], context)
    (listing,) = ran.outputs
    if "PROPERTY LIST" not in listing or not ran.is_complete:
        if not (found := re.search(rf"(?:file {MODEL}:|PSL parse error)(?: line (\d+) ?:)?\s*(.*)", ran.printed)):
            raise ran.stop
        raise InputError(found[2].strip()[:300], str(path), int(found[1]) if found[1] else None)
    properties: dict[str, Property] = {}
    for number, formula, kind, name in re.findall(r"(?m)^(\d+) :(.*)\n  \[(\w+) .* (\S+)\]$", listing):
        own = Property(int(number), kind, " ".join(formula.split()))
        name = own.formula[:100] if name == "N/A" else name
        if kind in _COMMANDS:
            properties[f"{name} #{own.number}" if name in (*properties, DEADLOCK) else name] = own
    if len(re.findall(r"(?m)^\d+ :", listing)) != len(properties) + listing.count("[Quantitative"):
        raise Undecided(Reason.UNSUPPORTED, "NuSMV lists a kind of property that is not known")
    return SmvTask(path, chosen(options, [*properties] or [DEADLOCK], [DEADLOCK], path), source + "\n", properties)


def check_all(task: SmvTask, names: Sequence[str], context: Context) -> Iterator[tuple[str, Finding]]:
    """Invariants come first, as they may fail before all states are known. No other answer counts without those."""
    own = {name: task.properties[name] for name in names if name != DEADLOCK}
    commands = {name: f"{_COMMANDS[one.kind]} {{}} -n {one.number}" for name, one in own.items()}
    invariants = _ask(task, {name: commands[name] for name in own if own[name].kind == "Invar"}, context)
    yield from ((name, found) for name, found in invariants.items() if not isinstance(found, Proof))
    _, printed, stop, _ = session(task.text, "go", ["compute_reachable", "check_fsm", "print_fair_states"], context)
    if "initial states set of the finite state machine is empty" in printed:
        raise Undecided(Reason.VACUOUS, "the model has no initial state, so everything holds in it", "correct INIT")
    has_dead_end = "not deadlock-free" in printed
    if not (has_dead_end or re.search("No deadlock state|is deadlock-free", printed)) or "fair states: " not in printed:
        raise stop
    yield from (
        (name, _guarded(task, own[name], found) if has_dead_end else found) for name, found in invariants.items()
    )
    if DEADLOCK in names:
        state = _moment("", dict(re.findall(r"(\S+) = (.*)", printed.partition("deadlock-free")[2])))
        alarm = Counterexample(fault="a dead end", note="NuSMV gives the state, and no run to it", steps=(state,))
        yield DEADLOCK, alarm if has_dead_end else _PROOF
    others = {name: one for name, one in own.items() if one.kind != "Invar"}
    if not has_dead_end and ("fair states: 0 " in printed or "Fair initial states set" in printed):
        raise Undecided(Reason.VACUOUS, "no run of the model is fair, so everything holds in it", "correct FAIRNESS")
    if re.search(r"\bCOMPASSION\b", task.code):
        ignored = Undecided(Reason.GUARD, "NuSMV ignores COMPASSION in CTL and PSL", "write the property as an LTLSPEC")
        yield from ((name, ignored) for name, one in others.items() if one.kind != "LTL")
        others = {name: one for name, one in others.items() if one.kind == "LTL"}
        (output,), _, stop, _ = session(task.text, "go", ['check_ltlspec {} -p "FALSE"'], context)
        if not (fair := checked(output)) or fair.holds:
            raise (
                Undecided(Reason.VACUOUS, "no run of the model meets its COMPASSION", "correct that") if fair else stop
            )
    answers = _ask(task, {name: commands[name] for name in others if own[name].kind != "PSL"}, context)
    for name in (name for name in others if own[name].kind == "PSL"):
        answers |= _ask(task, {name: commands[name]}, context)
    yield from _despite_dead_ends(task, others, answers, context) if has_dead_end else answers.items()


def _despite_dead_ends(
    task: SmvTask, own: dict[str, Property], answers: dict[str, Finding], context: Context
) -> Iterator[tuple[str, Finding]]:
    """A run that violates a property stays one. Else only what is an invariant can be decided."""
    has_fairness = re.search(r"\b(FAIRNESS|JUSTICE|COMPASSION)\b", task.code)
    doubt = Undecided(Reason.GUARD, _DEAD_END, "give each state a successor, or write the property as an INVARSPEC")
    again: dict[str, str] = {}
    for name, one in own.items():
        if isinstance(found := answers.get(name), Counterexample) and found.confirmed:
            yield name, found
        else:
            yield name, doubt
            if one.invariant and len(one.invariant.encode()) <= LONGEST_COMMAND:
                again[name] = f'check_invar {{}} -p "{one.invariant}"'
    for name, found in _ask(task, again, context, _DEAD_END).items():
        if isinstance(found, Proof) or not has_fairness:
            yield name, _guarded(task, own[name], found)


def _guarded(task: SmvTask, own: Property, found: Finding) -> Finding:
    """An invariant that may read an input or a next value is checked on steps only, so not in a dead end."""
    sections = re.findall(r"(?s)\b(?:DEFINE|VAR)\b.*?(?=\b(?:ASSIGN|TRANS|INIT|INVAR|\w*SPEC|MODULE)\b|\Z)", task.code)
    reads_steps = re.search(r"\b(IVAR|process)\b", task.code) or re.search(
        r"\bnext\b", " ".join([own.formula, *sections])
    )
    detail = "the model has a dead end, which NuSMV ignores in an invariant that may read an input or a next value"
    return (
        Undecided(Reason.GUARD, detail, "give each state a successor")
        if isinstance(found, Proof) and reads_steps
        else found
    )


def _ask(task: SmvTask, commands: dict[str, str], context: Context, note: str | None = None) -> dict[str, Finding]:
    """The traces are executed last, by their numbers. The script ends at the first number that there is none for."""
    if not commands:
        return {}
    replays = [f"execute_traces -e bdd {{}} {number + 1}" for number in range(len(commands))]
    outputs, printed, stop, _ = session(task.text, "go", [*commands.values(), *replays], context)
    if len(commands) == 1:
        outputs[0] += printed  # The answer on PSL goes there, whatever file is named.
    answers: dict[str, Finding] = dict.fromkeys(commands, stop)
    for name, output in zip(commands, outputs, strict=False):
        if found := checked(output):
            replay = outputs[len(commands) + found.number - 1] if 0 < found.number <= len(replays) else ""
            answers[name] = _PROOF if found.holds else _alarm(task.properties[name], found, replay, stop, note)
    return answers


def _alarm(own: Property, found: Checked, replay: str, stop: Undecided, note: str | None) -> Finding:
    """`stop` says why there may be no `replay`."""
    actions = ("the cycle starts" * (index == found.loop) for index in range(len(found.states)))
    steps = tuple(map(_moment, actions, found.states))
    if own.kind in ("CTL", "PSL") and not own.invariant:
        doubt: str | None = "no single run shows that such a formula is false"
    elif "completed successfully" in replay:
        doubt = None
    elif replay:
        return Undecided(Reason.GUARD, "NuSMV does not follow the trace of its own alarm")
    else:
        return Undecided(stop.reason, f"its alarm could not be replayed: {stop.detail}")
    said = "; ".join(filter(None, (doubt, note))) or None
    return Counterexample(confirmed=not doubt, fault=f"a violation of {own.formula[:200]}", note=said, steps=steps)


def _moment(action: str, state: dict[str, str]) -> Moment:
    words: dict[str, bool | int | str] = {"TRUE": True, "FALSE": False}
    return Moment(action, {k: int(v) if re.fullmatch(r"-?\d+", v) else words.get(v, v) for k, v in state.items()})
