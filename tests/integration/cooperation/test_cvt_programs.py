"""Programs in the CoVeriTeam language, run by the command and with real verifiers."""

import json

import pytest
from support import SAFE, UNSAFE, cli
from support.texts import ANSWERS

import verijury as vj
from verijury import Verdict

VERIFY = """fun made(name) { return ActorFactory.create(ProgramVerifier, name); } // né
v = ParallelPortfolio(made("cbmc"), made("search"), ELEMENTOF(verdict, {TRUE, FALSE}));
set_actor_name(v, "mine");
result = execute(v, {'program': ArtifactFactory.create(CProgram, program_path, data_model)});
print("The answer:\\n");
print(result.verdict);
"""


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("print(t);", 0), ("print(f);", 1), ("print(u);", 3), ("return f;", 1), ("return {'x': t, 'y': f};", 1),
        ("print({'verdict': u, 'other': f});", 3), ("print(f); print('done');", 1), ("print('nothing');", 0),
        ("execute(Identity({'verdict'}), {'verdict': f});", 1), ("return u; print(t);", 3),
    ],
)  # fmt: skip
def test_the_exit_code_is_the_verdict(tmp_path, text, code):
    (tmp_path / "p.cvt").write_text(ANSWERS + text)
    assert cli("run", tmp_path / "p.cvt").returncode == code


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda t: t.encode("utf-8-sig"),
        lambda t: t.replace("\n", "\r\n").encode("latin-1"),
        lambda t: t.encode("utf-16"),
    ],
)
def test_a_program_as_people_save_it(tmp_path, program, saved):
    (tmp_path / "my program.cvt").write_bytes(saved(VERIFY))
    ended = cli(
        "run",
        "my program.cvt",
        "--input",
        f"program_path={program(UNSAFE, 'a=b c.c')}",
        "--json",
        "--output",
        "out",
        cwd=tmp_path,
    )
    result = json.loads(ended.stdout)
    assert (ended.returncode, result["verdict"], result["confirmed"], result["printed"][0]) == (
        1,
        "false",
        True,
        "The answer:\n",
    )
    assert "\\result == 1234" in (tmp_path / "out" / "witness.yml").read_text()


def test_a_program_that_only_defines_an_actor_is_a_verifier(tmp_path, program):
    (tmp_path / "mine.cvt").write_text('v = ActorFactory.create(ProgramVerifier, "cbmc");')
    result = vj.verify(program(SAFE), use=tmp_path / "mine.cvt")
    assert (result.verdict, result.runs[0].verifier) == (Verdict.TRUE, "mine")


def test_output_replaces_only_earlier_output(tmp_path, program):
    (tmp_path / "p.cvt").write_text(VERIFY)
    command = ("run", "p.cvt", "--input", f"program_path={program(UNSAFE)}", "--input", "spare=1", "--output")
    assert [cli(*command, "out", cwd=tmp_path).returncode for _ in range(2)] == [1, 1]
    (tmp_path / "witness.yml").write_text("mine")
    ended = cli(*command, ".", cwd=tmp_path)
    assert (ended.returncode, (tmp_path / "witness.yml").read_text()) == (2, "mine")
    assert "does not use the input spare" in ended.stderr
