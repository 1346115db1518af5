"""Competition tools and actor files. Their archives are stand-ins around the real CBMC, served from loopback."""

import hashlib
import json
import re

import pytest
from support import HARD, SAFE, UNSAFE, cli, eventually, processes_with
from support.archives import LINK, Zenodo, wrapper, zipped

import verijury as vj
from verijury import InstallError, Reason, Verdict
from verijury.app.tools import describe_competitor
from verijury.tools.cache import tool_folder
from verijury.tools.packaged.actor_file import read_actor_file

JAVA = '#!/bin/sh\nif [ "$1" = -version ]; then echo \'openjdk version "21.0.1"\'; else echo "Version is 0.3.0"; fi\n'
ULTIMATE = {"plugins/org.eclipse.equinox.launcher_1.6.jar": "", "java": JAVA}
CPACHECKER = (
    "Verification result: TRUE. No property violation found",
    "Verification result: FALSE. Property violation (unreach-call) found",
)
#: Record, program, its words for true and false, other files, and the command line.
PAPER = {
    "cpachecker": (17777566, "bin/cpachecker", CPACHECKER, {}, "cpachecker --svcomp26 --heap 10000M --benchmark --timelimit 900 s .*--spec PRP .*--64 PROGRAM"),
    "esbmc@latest": (17741226, "esbmc-wrapper.py", ("TRUE", "FALSE_REACH"), {}, "esbmc-wrapper.py -p PRP -s kinduction --arch 64 PROGRAM"),
    "symbiotic": (17698724, "bin/symbiotic", ("RESULT: true", "RESULT: false(unreach-call)"), {}, "symbiotic --sv-comp --prp=PRP --64 PROGRAM"),
    "uautomizer": (17735224, "Ultimate.py", ("TRUE", "FALSE"), ULTIMATE, "Ultimate.py --spec PRP --file PROGRAM --full-output --architecture 64bit"),
    "cbmc@latest": (10396159, "cbmc", ("TRUE", "FALSE"), {}, "cbmc --graphml-witness witness.graphml --propertyfile PRP --64 PROGRAM"),
    "divine": (10396745, "divine", ("result: true", "result: false"), {}, "divine-svc .*divine PRP --64 PROGRAM"),
    "goblint": (17642247, "goblint_runner.py", ("SV-COMP result: true", "SV-COMP result: false(unreach-call)"), {}, "goblint_runner.py --portfolio-conf conf/svcomp26/seq.txt --sets ana.specification PRP --sets exp.architecture 64bit PROGRAM"),
    "utaipan": (17735313, "Ultimate.py", ("TRUE", "FALSE"), ULTIMATE, "Ultimate.py --spec PRP --file PROGRAM --full-output --architecture 64bit"),
}  # fmt: skip


@pytest.fixture(autouse=True)
def zenodo(tmp_path, monkeypatch):
    """A cache of its own, with the built-in tools, and no way to any other server."""
    (tools := tmp_path / "a cache" / "tools" / "v1").mkdir(parents=True)
    for name in ("cbmc", "esbmc", "frama-c", "multilib"):
        if tool_folder(name).exists():
            (tools / name).symlink_to(tool_folder(name))
    monkeypatch.setenv("VERIJURY_CACHE", str(tmp_path / "a cache"))
    with Zenodo() as server:
        monkeypatch.setenv("VERIJURY_ZENODO", server.address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def publish(zenodo, name):
    record, program, words, others, _ = PAPER[name]
    script = wrapper(*words)
    zenodo.publish(record, zipped({program: script, **others, **({"divine-svc": script} if name == "divine" else {})}))


@pytest.mark.parametrize("name", PAPER)
def test_each_tool_of_the_paper(zenodo, program, tmp_path, monkeypatch, name):
    assert describe_competitor(name)["archive"] == f"doi:10.5281/zenodo.{PAPER[name][0]}"
    assert vj.verify(program(SAFE), use=name).runs[0].reason is Reason.MISSING
    publish(zenodo, name)
    assert vj.install_tool(name).state == "ready"
    monkeypatch.setenv("RECORD", str(tmp_path / "record"))
    assert vj.verify(program(SAFE), use=name).verdict is Verdict.TRUE
    command = PAPER[name][4].replace("PRP", r"\S+/unreach-call.prp").replace("PROGRAM", r"\S+/program.c")
    assert re.fullmatch(command, (tmp_path / "record").read_text().strip())
    assert vj.verify(program(UNSAFE), use=name).counterexample.inputs[0].value == "1234"
    assert not list(tool_folder("competition").rglob("witness.graphml"))


def test_an_installed_tool_is_listed_and_joins_auto(zenodo, program):
    publish(zenodo, "cpachecker")
    assert cli("tools", "install", "cpachecker").returncode == 0
    zenodo.pages.clear()
    assert "already installed" in cli("tools", "install", "cpachecker").stderr
    assert re.search(r"cpachecker +ready +4\.2\.2", cli("tools").stdout)
    result = json.loads(cli("verify", program(HARD), "--time", 6, "--json").stdout)
    assert "cpachecker" in [run["verifier"] for run in result["runs"] if run["detail"] != "it had no turn"]
    assert cli("verify", program(UNSAFE), "--use", "cpachecker,uautomizer,cbmc").returncode == 1


def test_a_bad_download_leaves_nothing(zenodo):
    with pytest.raises(InstallError, match="Not Found"):
        vj.install_tool("cpachecker")
    for archive, checked, message in [
        (zipped({"bin/cpachecker": "#!/bin/sh"}), b"other", "md5 checksum"),
        (b"no archive", None, "not a whole zip"),
        (zipped({"README": ""}), None, "Could not find executable"),
        (zipped({"bin/cpachecker": "#!/bin/sh", "up": (LINK, "..")}), None, "leaves its folder"),
    ]:
        zenodo.publish(17777566, archive, checked)
        with pytest.raises(InstallError, match=message):
            vj.install_tool("cpachecker")
        assert [path.name for path in tool_folder("competition").iterdir()] == [".cpachecker.lock"]


@pytest.fixture
def actor(tmp_path):
    """Write an actor file for a folder with these programs. Its tool-info module runs `run` on its options."""
    (tmp_path / "plain.py").write_text(
        "from benchexec.tools.template import BaseTool2\nclass Tool(BaseTool2):\n"
        "    def name(self): return 'plain'\n"
        "    def executable(self, locator): return locator.find_executable('run')\n"
        "    def cmdline(self, executable, options, task, limits): return [executable, task.single_input_file, *options]\n"
        "    def determine_result(self, run): return run.output[-1] if run.output else 'done'\n"
    )

    def write(name, script, more=""):
        (tmp_path / name).mkdir()
        (tmp_path / name / "run").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name / "run").chmod(0o755)
        (tmp_path / f"{name}.yml").write_text(f"toolinfo_module: plain.py\narchive: {{location: {name}}}\n{more}")
        return tmp_path / f"{name}.yml"

    return write


def run(tmp_path, text, path):
    (tmp_path / "p.cvt").write_text(
        "fun a(type, name) { return ActorFactory.create(type, name); }\n"
        f"given = {{'program': ArtifactFactory.create(CProgram, program_path), 'covered_goals': ArtifactFactory.create(TestGoal)}};\n{text}"
    )
    return vj.run_script(tmp_path / "p.cvt", {"program_path": path}, printer=len)


def test_actor_files_in_both_formats(zenodo, program, tmp_path):
    zenodo.publish(7, archive := zipped({"cbmc": wrapper("TRUE", "FALSE")}))
    (tmp_path / "limits.yml").write_text(
        "resourcelimits: {timelimit: 2 min, memlimit: 8 GB, cpuCores: 1}\ntoolinfo_module: cbmc.py\n"
    )
    (tmp_path / "old.yml").write_text(
        f"format_version: '1.1'\nimports: !include limits.yml\narchive:\n  location: {zenodo.address}/files/7\n  doi:\n"
    )
    (tmp_path / "new.yml").write_bytes(
        "﻿format_version: '1.2'\r\nactor_name: nëw\r\nimports:\r\n- !include limits.yml\r\nresourcelimits: {timelimit: 30 s}\r\narchives:\r\n"
        f"- {{version: 2.10, doi: 10.5281/zenodo.7, sha256: {hashlib.sha256(archive).hexdigest()}, options: [-x]}}\r\n"
        "- {version: gone, doi: 10.5281/zenodo.8}\r\n".encode()
    )
    tool = read_actor_file(tmp_path / "new.yml", "2.10")
    assert (tool.name, tool.options, tool.limits) == ("nëw", ("-x",), (30, 8e9, 1))
    assert vj.verify(program(SAFE), use=tmp_path / "old.yml", install=False).runs[0].reason is Reason.MISSING
    assert vj.verify(program(SAFE), use=tmp_path / "old.yml").verdict is Verdict.TRUE
    assert run(tmp_path, 'return execute(a(ProgramVerifier, "new.yml"), given);', program(UNSAFE)).answer.confirmed
    gone = run(
        tmp_path, 'return execute(ActorFactory.create(ProgramVerifier, "new.yml", "gone"), given);', program(SAFE)
    )
    assert gone.answer.reason is Reason.MISSING


def test_the_limit_of_an_actor_file_holds(actor, program, tmp_path):
    path = actor("spin", f"while :; do : {tmp_path}; done", "resourcelimits: {timelimit: 0.3 s}")
    assert vj.verify(program(SAFE), use=path).runs[0].reason is Reason.TIMEOUT


def test_a_tool_info_module_that_hangs_is_stopped(actor, program, tmp_path, monkeypatch):
    path = actor("slow", "echo true")
    (tmp_path / "plain.py").write_text("import os\nos.system('sleep 100')\n")
    monkeypatch.setenv("MARKER", str(tmp_path / "marker"))
    assert "The time ran out" in cli("verify", program(SAFE), "--use", path, "--time", 2).stdout
    assert eventually(lambda: not processes_with(str(tmp_path / "marker")))


def test_selection_by_classifiers(actor, program, tmp_path):
    actor("encoder", 'wc -l < "$1" > feature_vector.json')
    actor("low", 'test -s "$2" && echo eva 0.2', "options: ['${feature_vector}']")
    actor("high", "echo cbmc 0.9")
    text = """
        fun classifier(file, name) { return SEQUENCE(a(Classifier, file), Rename({'classification': name})); }
        selector = SEQUENCE(a(FeatureVectorEncoder, "encoder.yml"), PARALLEL(classifier("low.yml", 'l'), classifier("high.yml", 'h')),
                            Comparator(ClassificationConfidence, {'l', 'h'}, 'classification'), ClassificationToActorDefinition());
        return execute(a(ProgramVerifier, execute(selector, given).actordef), given);"""
    assert str(run(tmp_path, text, program(UNSAFE)).answer) == "false (cbmc, confirmed)"


def test_conditional_testing(actor, program, tmp_path):
    actor("pruner", 'cp "$1" reduced.c')
    actor(
        "tester",
        "mkdir s; echo '<test-metadata/>' > s/metadata.xml; echo '<testcase><input>1234</input></testcase>' > s/1.xml",
    )
    actor("extractor", 'test -s "$3" && echo GOAL_1 > covered_goals.txt')
    actor("testcov", "echo true")
    text = """
        goals = SEQUENCE(a(TestGoalExtractor, "extractor.yml"), Joiner(TestGoal, {'covered_goals', 'extracted_goals'}, 'covered_goals'));
        round = SEQUENCE(a(TestGoalPruner, "pruner.yml"), a(ProgramTester, "tester.yml"), PARALLEL(goals, Identity({'test_suite'})));
        return execute(SEQUENCE(REPEAT('covered_goals', round), PARALLEL(a(TestValidator, "testcov.yml"), Identity({'covered_goals'}))), given);"""
    result = run(tmp_path, text, program(UNSAFE))
    assert (result.answer.confirmed, result.artifacts["covered_goals"].content) == (True, b"GOAL_1\n")


@pytest.mark.parametrize(("says", "verdict"), [("true", Verdict.UNKNOWN), ("false", Verdict.FALSE)])
def test_a_validator_that_rejects_a_witness_proves_nothing(actor, program, tmp_path, says, verdict):
    actor("judge", f'grep -q 1234 "$2" && echo {says}', "options: ['${witness}']")
    text = 'return execute(SEQUENCE(a(ProgramVerifier, "cbmc"), a(ProgramValidator, "judge.yml")), given);'
    assert run(tmp_path, text, program(UNSAFE)).verdict is verdict


def test_an_alarm_about_another_property_is_none(actor, program):
    assert (
        vj.verify(program(UNSAFE), use=actor("other", "echo 'false(no-overflow)'")).runs[0].reason
        is Reason.INCONCLUSIVE
    )


def test_a_tool_gets_the_property_of_the_options(actor, program, tmp_path):
    actor("judge", 'grep -q "call(bad())" "$2" && echo false || echo true', "options: ['${spec}']")
    (tmp_path / "bad.prp").write_text("CHECK( init(main()), LTL(G ! call(bad())) )")
    (tmp_path / "p.cvt").write_text(
        "given = {'program': ArtifactFactory.create(CProgram, path), 'predicates': ArtifactFactory.create(Predicates)};"
        'return execute(ActorFactory.create(PredicateBasedProgramVerifier, "judge.yml"), given);'
    )
    path = program("void bad(void) {} " + UNSAFE.replace("reach_error", "bad"))
    assert (
        vj.run_script(tmp_path / "p.cvt", {"path": path}, property=tmp_path / "bad.prp").answer.run.verifier == "judge"
    )


def test_a_tool_does_not_write_to_its_own_folder(actor, program, tmp_path):
    path = actor("writer", "echo new > witness.graphml; echo true")
    (tmp_path / "writer" / "witness.graphml").write_text("old" * 200_000)
    assert vj.execute(vj.verifier(path), {"program": program(SAFE)})["witness"].content == b"new\n"
    assert (tmp_path / "writer" / "witness.graphml").read_text().startswith("old")


@pytest.mark.parametrize("ending", ["kill -SEGV $$", "exit 139", "exit 127"])
def test_a_tool_that_says_true_and_crashes_proves_nothing(actor, program, ending):
    assert vj.verify(program(SAFE), use=actor("dies", f"echo true; {ending}")).runs[0].reason is Reason.CRASH
