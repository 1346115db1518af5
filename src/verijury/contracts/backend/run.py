"""Running Silicon or Carbon on a text, and telling its ways of ending apart."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from verijury.contracts.backend.pool import JVMS, silicon_arguments
from verijury.contracts.backend.programs import boogie_script, solver
from verijury.contracts.listing import Place
from verijury.contracts.viper.outline import Outline
from verijury.core.actor import Context
from verijury.core.events import Executed
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder

_FINISHED = re.compile(r"^Boogie program verifier finished with \d+ verified, \d+ errors?$", re.MULTILINE)
#: What Viper adds to a message: the place, as in `(program.vpr@3.5)`, and the rules that its parser was in.
_PLACE_OR_CONTEXT = re.compile(r"\s*\([^()]*@[\d.-]+\)|\. Occurred while parsing.*")
#: Viper's parser may name one of its own objects as what it expected.
_PARSER_OBJECT = re.compile(r"chars-while\(viper\S* \d+\)(:\d+:\d+)?")


class Error(NamedTuple):
    """`code` is Viper's, as `assert.failed:assertion.false`. `cause` is the place of the part that may not hold."""

    code: str
    message: str
    place: Place | None
    cause: Place | None


class Report(NamedTuple):
    """Without errors, the text is proved. If it `is_rejected`, they are those of parsing and checking types."""

    errors: list[Error]
    is_rejected: bool
    outline: Outline | None = None


def run_viper(back_end: str, text: str, flags: Sequence[str], context: Context, extras: Sequence[str] = ()) -> Report:
    """Raises `Undecided` for whatever is neither a proof, a failed proof nor an error in the text.

    Of the `extras`, `outline` asks for the outline of a proved text. `updates` has the index of `s[i := v]` checked.
    """
    with JVMS.taken(context) as jvm, scratch_folder(jvm.folder) as folder:
        file = folder / "program.vpr"
        file.write_bytes(text.encode())
        if back_end == "carbon":
            script, boogie_log = boogie_script(folder)
            arguments = ["--z3Exe", solver(), "--boogieExe", str(script), *flags]
        else:
            boogie_log = None
            arguments = [*silicon_arguments(), *flags]
        context.progress("verifying")
        reply = jvm.ask({"back_end": back_end, "arguments": arguments, "file": str(file), "extras": extras}, context)
        boogie_output = boogie_log.read_text(errors="replace") if boogie_log and boogie_log.exists() else ""
    errors = [_error(found, str(file)) for found in reply["errors"]]

    log = "\n".join([*(f"{error.code}: {error.message}" for error in errors), reply.get("message", ""), boogie_output])
    command = (back_end, *arguments, file.name)
    inputs = {file.name: text.encode()}
    context.observer(Executed(context.actor, command, {}, inputs, reply["stage"], log.encode(), b""))
    context.spent("front_end", reply.get("reading", 0))
    context.spent("back_end", reply.get("proving", 0))

    # The plug-in for termination makes its checks of consistency only once verification has begun.
    if reply["stage"] == "reading" or (errors and all(error.code == "consistency.error" for error in errors)):
        return Report(errors, is_rejected=True)
    _check_no_crash(back_end, reply)
    if back_end == "carbon":
        _check_boogie_finished(boogie_output)
    outline = Outline(reply["outline"], str(file)) if "outline" in extras and not errors else None
    return Report(errors, is_rejected=False, outline=outline)


def _check_no_crash(back_end: str, reply: dict[str, Any]) -> None:
    """A run that has gone well reports either success or errors, and each error is one of a failed proof."""
    other_errors = [error["message"] for error in reply["errors"] if "cause" not in error]
    if reply["stage"] == "crash" or other_errors or reply["success"] == bool(reply["errors"]):
        message = other_errors[0] if other_errors else reply.get("message", "")
        raise Undecided(Reason.CRASH, f"{back_end.title()} failed: {_on_one_line(message)[:200]}")


def _check_boogie_finished(output: str) -> None:
    """Carbon takes the silence of a Boogie that has died for a proof."""
    if not _FINISHED.search(output):
        raise Undecided(Reason.CRASH, f"Boogie did not finish: {_on_one_line(output)[-200:] or 'it printed nothing'}")


def _error(found: dict[str, Any], own_file: str) -> Error:
    message = _PLACE_OR_CONTEXT.sub("", _on_one_line(found["message"]))
    message = _PARSER_OBJECT.sub("more", message).replace("program.vpr@", "")
    return Error(found["id"], message[:400], Place.of(found["place"], own_file), Place.of(found.get("cause"), own_file))


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
