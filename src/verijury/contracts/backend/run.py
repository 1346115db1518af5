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
        (file := folder / "program.vpr").write_bytes(text.encode())
        arguments, printed = silicon_arguments(), None
        if back_end == "carbon":
            script, printed = boogie_script(folder)
            arguments = ["--z3Exe", solver(), "--boogieExe", str(script)]
        arguments += flags
        context.progress("verifying")
        reply = jvm.ask({"back_end": back_end, "arguments": arguments, "file": str(file), "extras": extras}, context)
        said = printed.read_text(errors="replace") if printed and printed.exists() else ""
    errors = [_error(one, str(file)) for one in reply["errors"]]
    log = "\n".join([*(f"{one.code}: {one.message}" for one in errors), reply.get("message", ""), said]).encode()
    context.observer(
        Executed(
            context.actor, (back_end, *arguments, file.name), {}, {file.name: text.encode()}, reply["stage"], log, b""
        )
    )
    context.spent("front_end", reply.get("reading", 0))
    context.spent("back_end", reply.get("proving", 0))
    # The plug-in for termination makes its checks of consistency only once verification has begun.
    if reply["stage"] == "reading" or (errors and all(one.code == "consistency.error" for one in errors)):
        return Report(errors, is_rejected=True)
    others = [one["message"] for one in reply["errors"] if "cause" not in one]
    if reply["stage"] == "crash" or others or reply["success"] == bool(errors):
        raise Undecided(
            Reason.CRASH,
            f"{back_end.title()} failed: {' '.join((others or [reply.get('message', '')])[0].split())[:200]}",
        )
    # Carbon takes the silence of a Boogie that has died for a proof.
    if printed and not _FINISHED.search(said):
        raise Undecided(Reason.CRASH, f"Boogie did not finish: {' '.join(said.split())[-200:] or 'it printed nothing'}")
    outline = Outline(reply["outline"], str(file)) if "outline" in extras and not errors else None
    return Report(errors, is_rejected=False, outline=outline)


def _error(found: dict[str, Any], own: str) -> Error:
    place, cause = Place.of(found["place"], own), Place.of(found.get("cause"), own)
    message = re.sub(r"\s*\([^()]*@[\d.-]+\)|\. Occurred while parsing.*", "", " ".join(found["message"].split()))
    message = re.sub(r"chars-while\(viper\S* \d+\)(:\d+:\d+)?", "more", message)
    return Error(found["id"], message.replace("program.vpr@", "")[:400], place, cause)
