"""Deciding the properties of a model in SMV, with the guards that NuSMV's answers need.

A *dead end* is a reachable state without a successor. CTL and LTL speak of infinite runs, so NuSMV ignores it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Moment, Proof
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Finding
from verijury.scr.checkers.nusmv import (
    BUILD_MODEL,
    LONGEST_COMMAND,
    OUTPUT,
    Checked,
    assignments_in,
    parse_check,
    session,
)
from verijury.scr.plain.smv import DEADLOCK, Logic, Property, SmvTask

_CHECK_COMMANDS = {
    Logic.INVARIANT: "check_invar",
    Logic.CTL: "check_ctlspec",
    Logic.LTL: "check_ltlspec",
    Logic.PSL: "check_pslspec",
}
#: The sections with definitions and with the arguments of modules, by way of which a formula can read `next`.
_DEFINING_SECTION = re.compile(r"(?s)\b(?:DEFINE|VAR)\b.*?(?=\b(?:ASSIGN|TRANS|INIT|INVAR|\w*SPEC|MODULE)\b|\Z)")
_DEAD_END = "the model has a dead end, a reachable state without a successor, which SPEC and LTLSPEC ignore"
_PROOF = Proof("symbolic model checking")


class _StateSpace(NamedTuple):
    #: The values in a dead end, if there is one.
    dead_end: dict[str, str] | None
    has_fair_run: bool


def check_all(task: SmvTask, names: Sequence[str], context: Context) -> Iterator[tuple[str, Finding]]:
    """A later finding replaces an earlier. If it raises `Undecided`, that is the finding on the rest."""
    asked = [name for name in names if name != DEADLOCK]
    invariants = [name for name in asked if task.properties[name].logic is Logic.INVARIANT]
    temporal = [name for name in asked if task.properties[name].logic is not Logic.INVARIANT]

    # Invariants come first, as one may fail before all states are known. A proof waits for the guards below.
    on_invariants = _check(task, invariants, context)
    for name, finding in on_invariants.items():
        if not isinstance(finding, Proof):
            yield name, finding
    space = _explore(task, context)
    has_dead_end = space.dead_end is not None
    for name, finding in on_invariants.items():
        yield name, _invariant_despite_dead_end(task, name, finding) if has_dead_end else finding
    if DEADLOCK in names:
        yield DEADLOCK, _PROOF if space.dead_end is None else _dead_end_alarm(space.dead_end)

    if not has_dead_end and not space.has_fair_run:
        raise Undecided(Reason.VACUOUS, "no run of the model is fair, so everything holds in it", "correct FAIRNESS")
    if task.has_keyword("COMPASSION"):
        refusal = Undecided(Reason.GUARD, "NuSMV ignores COMPASSION in CTL and PSL", "write the property as an LTLSPEC")
        for name in temporal:
            if task.properties[name].logic is not Logic.LTL:
                yield name, refusal
        temporal = [name for name in temporal if task.properties[name].logic is Logic.LTL]
        _require_compassionate_run(task, context)
    on_temporal = _check_temporal(task, temporal, context)
    if has_dead_end:
        yield from _temporal_despite_dead_end(task, temporal, on_temporal, context)
    else:
        yield from on_temporal.items()


def _explore(task: SmvTask, context: Context) -> _StateSpace:
    """Raises `Undecided` if the model has no initial state, or unless NuSMV has answered both questions."""
    commands = [
        "compute_reachable",  # so that only a reachable state counts as a dead end
        "check_fsm",  # looks for a state without a successor
        "print_fair_states",
    ]
    ran = session(task.text, BUILD_MODEL, commands, context)
    printed = ran.printed
    if "initial states set of the finite state machine is empty" in printed:
        raise Undecided(Reason.VACUOUS, "the model has no initial state, so everything holds in it", "correct INIT")
    has_dead_end = "not deadlock-free" in printed
    has_no_dead_end = "No deadlock state" in printed or "is deadlock-free" in printed
    if not (has_dead_end or has_no_dead_end) or "fair states: " not in printed:
        raise ran.stop
    dead_end = assignments_in(printed.partition("deadlock-free")[2]) if has_dead_end else None
    has_no_fair_run = "fair states: 0 " in printed or "Fair initial states set" in printed
    return _StateSpace(dead_end, has_fair_run=not has_no_fair_run)


def _dead_end_alarm(state: Mapping[str, str]) -> Counterexample:
    steps = (_moment("", state),)
    return Counterexample(fault="a dead end", note="NuSMV gives the state, and no run to it", steps=steps)


def _require_compassionate_run(task: SmvTask, context: Context) -> None:
    """Only LTL heeds COMPASSION. The formula FALSE holds there if, and only if, no run meets the constraints."""
    ran = session(task.text, BUILD_MODEL, [f'check_ltlspec {OUTPUT} -p "FALSE"'], context)
    checked = parse_check(ran.outputs[0])
    if checked is None:
        raise ran.stop
    if checked.holds:
        raise Undecided(Reason.VACUOUS, "no run of the model meets its COMPASSION", "correct that")


def _check_temporal(task: SmvTask, names: Sequence[str], context: Context) -> dict[str, Finding]:
    """NuSMV prints its answer on PSL whatever file is named, so each such property has a session of its own."""
    in_psl = [name for name in names if task.properties[name].logic is Logic.PSL]
    findings = _check(task, [name for name in names if name not in in_psl], context)
    for name in in_psl:
        findings |= _check(task, [name], context)
    return findings


def _temporal_despite_dead_end(
    task: SmvTask, names: Sequence[str], findings: Mapping[str, Finding], context: Context
) -> Iterator[tuple[str, Finding]]:
    """A confirmed violation stands. Of the other properties, only those that are invariants can be decided."""
    doubt = Undecided(Reason.GUARD, _DEAD_END, "give each state a successor, or write the property as an INVARSPEC")
    commands = {}
    for name in names:
        finding = findings[name]
        if isinstance(finding, Counterexample) and finding.confirmed:
            yield name, finding
            continue
        yield name, doubt
        invariant = task.properties[name].as_invariant
        if invariant and len(invariant.encode()) <= LONGEST_COMMAND:
            # -p gives the formula to check.
            commands[name] = f'check_invar {OUTPUT} -p "{invariant}"'
    # An invariant is also checked on unfair runs, so with fairness its violation need not be one of the property.
    has_fairness = task.has_keyword("FAIRNESS", "JUSTICE", "COMPASSION")
    for name, finding in _run_checks(task, commands, context, note=_DEAD_END).items():
        if isinstance(finding, Proof) or not has_fairness:
            yield name, _invariant_despite_dead_end(task, name, finding)


def _invariant_despite_dead_end(task: SmvTask, name: str, finding: Finding) -> Finding:
    """An invariant that reads an input or a next value is checked on steps only, so its proof omits a dead end."""
    if isinstance(finding, Proof) and _may_read_steps(task, task.properties[name]):
        detail = "the model has a dead end, which NuSMV ignores in an invariant that may read an input or a next value"
        return Undecided(Reason.GUARD, detail, "give each state a successor")
    return finding


def _may_read_steps(task: SmvTask, invariant: Property) -> bool:
    # A model with processes has a hidden input, which says whose turn it is.
    if task.has_keyword("IVAR", "process"):
        return True
    texts = [invariant.formula, *_DEFINING_SECTION.findall(task.without_comments)]
    return any(re.search(r"\bnext\b", text) for text in texts)


def _check(task: SmvTask, names: Sequence[str], context: Context) -> dict[str, Finding]:
    """Check properties as they are written. -n picks one by its number."""
    commands = {}
    for name in names:
        number, logic, _ = task.properties[name]
        commands[name] = f"{_CHECK_COMMANDS[logic]} {OUTPUT} -n {number}"
    return _run_checks(task, commands, context)


def _run_checks(
    task: SmvTask, commands: Mapping[str, str], context: Context, note: str | None = None
) -> dict[str, Finding]:
    """A finding for each property's command, from one session. `note` is added to each alarm."""
    if not commands:
        return {}
    # The traces are executed last, by their numbers, as the script ends at the first number that has no trace.
    # `-e bdd` executes a trace on the BDDs that are already built.
    replays = [f"execute_traces -e bdd {OUTPUT} {number}" for number in range(1, len(commands) + 1)]
    ran = session(task.text, BUILD_MODEL, [*commands.values(), *replays], context)
    check_outputs = ran.outputs[: len(commands)]
    replay_outputs = dict(enumerate(ran.outputs[len(commands) :], 1))
    if len(commands) == 1:
        # It may be a property in PSL, whose answer goes to no file.
        check_outputs[0] += ran.printed
    findings: dict[str, Finding] = {}
    for name, output in zip(commands, check_outputs, strict=True):
        checked = parse_check(output)
        if checked is None:
            findings[name] = ran.stop
        elif checked.holds:
            findings[name] = _PROOF
        else:
            replay = replay_outputs.get(checked.trace_number, "")
            findings[name] = _alarm(task.properties[name], checked, replay, ran.stop, note)
    return findings


def _alarm(violated: Property, checked: Checked, replay: str, stop: Undecided, note: str | None) -> Finding:
    """`replay` is what NuSMV wrote as it executed the trace. If that is empty, `stop` says why."""
    is_shown_by_a_run = violated.logic in (Logic.INVARIANT, Logic.LTL) or bool(violated.as_invariant)
    notes = []
    if not is_shown_by_a_run:
        notes.append("no single run shows that such a formula is false")
    elif not replay:
        return Undecided(stop.reason, f"its alarm could not be replayed: {stop.detail}")
    elif "completed successfully" not in replay:
        return Undecided(Reason.GUARD, "NuSMV does not follow the trace of its own alarm")
    if note:
        notes.append(note)
    steps = tuple(
        _moment("the cycle starts" if index == checked.loop_start else "", state)
        for index, state in enumerate(checked.states)
    )
    fault = f"a violation of {violated.formula[:200]}"
    return Counterexample(confirmed=is_shown_by_a_run, fault=fault, note="; ".join(notes) or None, steps=steps)


def _moment(action: str, state: Mapping[str, str]) -> Moment:
    return Moment(action, {name: _value(word) for name, word in state.items()})


def _value(word: str) -> bool | int | str:
    if word in ("TRUE", "FALSE"):
        return word == "TRUE"
    return int(word) if re.fullmatch(r"-?\d+", word) else word
