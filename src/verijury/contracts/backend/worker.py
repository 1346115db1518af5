"""A process that holds a JVM, and verifies one Viper file after another in it.

Its arguments are the JVM's library, Viper's archive and the folder with the pipes. Each request gets one reply.
The request `"stop"` gets none of its own: it makes the current one end soon.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import jpype

from verijury.contracts.backend.syntax import check_updates, listed, outline_of, place_of

_JVM_FLAGS = (
    # Viper recurses over a program's expressions and statements.
    "-Xss128m",
    # A JVM is meant to keep one core busy, so its collector needs no threads of its own.
    "-XX:+UseSerialGC",
    # On few cores, the optimising compiler takes more time than it saves.
    "-XX:TieredStopAtLevel=1",
    # Else the JVM writes a file of counters outside its folder.
    "-XX:-UsePerfData",
    # The files are UTF-8 in any locale.
    "-Dfile.encoding=UTF-8",
)
_PHASES = ("parsing", "semanticAnalysis", "translation", "consistencyCheck")


def _front_end(back_end: str, arguments: list[str]) -> Any:
    reporter = jpype.JClass("viper.silver.reporter.NoopReporter$").class_.getField("MODULE$").get(None)
    logger = jpype.JClass("org.slf4j.LoggerFactory").getLogger("viper")
    front = jpype.JClass(f"viper.{back_end}.{back_end.title()}Frontend")(reporter, logger)
    front.setStartTime()
    front.setVerifier(front.createVerifier(""))
    words = jpype.JClass("java.util.ArrayList")(arguments)
    if not front.prepare(jpype.JClass("scala.jdk.javaapi.CollectionConverters").asScala(words).toSeq()):
        raise RuntimeError(f"{back_end} does not take its arguments")
    front.init(front.verifier())
    return front


def _error(error: Any) -> dict[str, Any]:
    found = {"id": str(error.fullId()), "place": place_of(error.pos()), "message": str(error.readableMessage())}
    if isinstance(error, jpype.JClass("viper.silver.verifier.VerificationError")):
        return found | {"cause": place_of(error.reason().pos())}
    return found


def verify(request: dict[str, Any]) -> dict[str, Any]:
    """The `stage` is the one that gave the `errors`. Only those of a failed proof have a `cause`."""
    started = time.monotonic()
    front = _front_end(request["back_end"], [*request["arguments"], request["file"]])
    try:
        front.reset(jpype.JClass("java.nio.file.Paths").get(request["file"]))
        for phase in _PHASES:
            if front.errors().isEmpty():
                getattr(front, phase)()
        read = time.monotonic()
        if not front.errors().isEmpty():
            return {"stage": "reading", "errors": list(map(_error, listed(front.errors()))), "reading": read - started}
        program, extras = front.program().get(), request.get("extras", ())
        if "updates" in extras:
            check_updates(front)
        front.verification()
        result = front.plugins().beforeFinish(front.result())
        is_success = str(result.getClass().getName()) == "viper.silver.verifier.Success$"
        errors = [] if is_success else list(map(_error, listed(result.errors())))
        times = {"reading": read - started, "proving": time.monotonic() - read}
        outline = outline_of(program) if is_success and "outline" in extras else None
        return {"stage": "proving", "success": is_success, "errors": errors, "outline": outline, **times}
    finally:
        with suppress(Exception):
            front.verifier().stop()


def _end_solvers() -> None:
    for process in jpype.JClass("java.lang.ProcessHandle").current().descendants().toArray():
        process.destroyForcibly()


def _answer(request: dict[str, Any], replies: BinaryIO, is_idle: threading.Event) -> None:
    try:
        reply = verify(request)
    except BaseException as error:
        # Whatever ends the work, the other process must get its reply.
        reply = {"stage": "crash", "errors": [], "message": " ".join(str(error).split())[:300]}
    _end_solvers()
    is_idle.set()
    replies.write(json.dumps(reply).encode() + b"\n")


def serve(library: str, archive: str, folder: Path) -> None:
    (folder / "log.xml").write_text('<configuration><root level="OFF"/></configuration>')
    folder_flags = [f"-Dlogback.configurationFile={folder / 'log.xml'}", f"-Djava.io.tmpdir={folder}"]
    jpype.startJVM(*_JVM_FLAGS, *folder_flags, jvmpath=library, classpath=[archive], interrupt=False)
    is_idle = threading.Event()
    is_idle.set()
    with (folder / "requests").open("rb") as requests, (folder / "replies").open("wb", buffering=0) as replies:
        for line in requests:
            request = json.loads(line)
            if request == "stop":
                # The back end gives up once its solver is gone, but it may be about to start one.
                while not is_idle.is_set():
                    _end_solvers()
                    time.sleep(0.02)
            else:
                is_idle.clear()
                # Only a thread of Java's own has the deep stack.
                work = jpype.JProxy("java.lang.Runnable", {"run": partial(_answer, request, replies, is_idle)})
                jpype.JClass("java.lang.Thread")(work).start()


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    os._exit(0)
