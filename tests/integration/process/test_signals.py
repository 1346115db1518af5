"""A signal that ends Verijury leaves no process and no scratch folder."""

import os
import signal
import subprocess
import uuid

import pytest
from support import HARD, VERIJURY, eventually, processes_with
from support.texts import ESCAPE


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("strategy", ["race", "sequence"])
def test_nothing_outlives_verijury(number, strategy, program, fake_tool, tmp_path):
    marker, scratch = uuid.uuid4().hex, tmp_path / "scratch"
    scratch.mkdir()
    fake_tool("cbmc", f"{ESCAPE}; touch started; sleep 600")
    command = [*VERIJURY, "verify", program(HARD), "--use", "cbmc,esbmc", "--strategy", strategy]
    process = subprocess.Popen(
        command,
        env={**os.environ, "MARKER": marker, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert eventually(lambda: any("started" in files for _, _, files in os.walk(scratch)))
    os.killpg(process.pid, number)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert eventually(lambda: not processes_with(marker))
    assert list(scratch.iterdir()) == []
