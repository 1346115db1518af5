"""Making runs: which tasks and columns, and what is kept of each."""

import json
import os
import pty
import subprocess
import sys

import pytest
from support import HARD, SAFE, UNSAFE, VERIJURY, cli
from support.benching import StandIn, answer, stored, task, tasks

import verijury


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_real_verifiers_fill_a_table_and_one_bad_task_is_a_row(tmp_path):
    folder = tasks(tmp_path / "my tasks", 2)
    task(folder, "broken", "int main( {")
    task(folder, "mislabelled", UNSAFE)
    ended = cli("bench", "my tasks", "--use", "cbmc,esbmc,eva,race:cbmc+search", "--cpu-time", 20, "--store", "s.db")
    assert ended.returncode == 0, ended.stderr
    assert "[16/16]" in ended.stderr
    assert " left" in ended.stderr
    assert "cbmc on my tasks/mislabelled.yml: false, which is WRONG" in ended.stderr
    report = answer("report", "s.db")
    figures = {
        name: (tally["correct"], tally["wrong"], tally["score"], tally["errors"])
        for name, tally in report["verifiers"].items()
    }
    assert figures == {"eva": (1, 0, 2, 1), **dict.fromkeys(("cbmc", "esbmc", "race:cbmc+search"), (2, 1, -13, 1))}
    assert report["virtual_best"]["score"] == 3
    columns = "task, verifier, reason, detail, cpu_time, wall_time, memory, version, settings, host, confirmed"
    rows = {row[:2]: row[2:] for row in stored(tmp_path / "s.db", columns)}
    reason, detail, *_ = rows["my tasks/broken.yml", "cbmc"]
    assert (reason, "broken.c:2" in detail) == ("error", True)
    _, _, cpu, wall, memory, version, settings, host, confirmed = rows["my tasks/t01.yml", "cbmc"]
    assert min(cpu, wall) > 0
    assert memory > 1e6
    assert version.startswith("cbmc 6")
    assert json.loads(settings) == {"cores": 1, "cpu_time": 20, "time": 60}
    assert (host, confirmed) == (os.uname().nodename, 1)
    log = cli("report", "s.db", "--log", "t01.yml", "--use", "cbmc").stdout
    assert "__VERIFIER_nondet_int() = 1234" in log
    assert "--unwind" in log
    assert cli("report", "s.db", "--fail-on-wrong").returncode == 1
    assert cli("report", "s.db", "--fail-on-wrong", "--use", "eva").returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["my tasks", "s.db"]


def test_a_run_out_of_time_is_a_timeout(tmp_path):
    task(tmp_path, "hard", HARD)
    verijury.benchmark("hard.yml", "s.db", use="esbmc", cpu_time=1)
    assert stored(tmp_path / "s.db", "verdict, reason") == [("unknown", "timeout")]


def test_only_what_is_lacking_is_run(tmp_path):
    tool, folder = StandIn(tmp_path / "tool"), tasks(tmp_path / "tasks", 2)

    def made(words="tasks", **more):
        return verijury.benchmark(words, tmp_path / "s.db", use=tool.file, **more).made

    assert (made(), made(), made(folder), made(["tasks/*.yml", "./tasks/t00.yml"])) == (2, 0, 0, 0)
    tasks(folder, 3)
    assert (made(), made(repeat=2)) == (1, 3)
    assert tool.calls == [0, 0, 1, 1, 2, 2]
    os.chdir(folder)
    assert made(".") == 0
    assert (made(".", cpu_time=5), made(".", label="again")) == (3, 3)
    names = set(verijury.read_results(tmp_path / "s.db").columns)
    assert names == {"standin [plain]", "standin [cpu_time=5]", "standin [again]"}


def test_a_changed_header_has_its_task_run_again_and_a_changed_label_does_not(tmp_path):
    text = '#include "limit.h"\nint main(void) { if (LIMIT > 1) reach_error(); }'
    task(tmp_path, "t", text)
    for limit, verdict in (("1", "true"), ("2", "false")):
        (tmp_path / "limit.h").write_text(f"#define LIMIT {limit}\n")
        assert verijury.benchmark("t.yml", "s.db", use="cbmc").made == 1
        assert [row.outcome for row in verijury.read_results("s.db").rows] == [verdict]
    task(tmp_path, "t", text, "false")
    assert verijury.benchmark("t.yml", "s.db", use="cbmc").made == 0
    assert verijury.read_results("s.db").rows[0].category is verijury.Category.CORRECT


def test_another_stack_has_runs_of_its_own_beside_the_others(tmp_path):
    (tmp_path / "t.c").write_text("int main(void) { return 0; }\n")
    command = ("bench", "t.c", "--use", "cbmc", "--property", "valid-memsafety", "--jobs", 1)
    for flags in ([], ["--stack", "1MiB"]):
        done = answer(*command, *flags)
        assert (done["made"], done["skipped"]) == (1, 0)
    assert [(row.task, row.status) for row in verijury.read_results("results.db").rows] == [
        ("t.c [valid-memsafety]", "true"),
        ("t.c [valid-memsafety (stack 1048576)]", "true"),
    ]
    assert verijury.profile("results.db")["verifiers"]["cbmc"]["tasks"] == 2


def test_files_that_a_task_or_a_verifier_names_in_passing_are_followed(tmp_path):
    task(tmp_path, "t", "#define S(x) #x\n#include S(limit.h)\n" + SAFE)
    (tmp_path / "tool.toml").write_text('command = ["cat", "{here}/said.cfg", "{program}"]\n[true]\noutput = "PROVED"')
    made = []
    for name, text in (("limit.h", ""), ("limit.h", "int x;"), ("said.cfg", "PROVED"), ("other", "")):
        (tmp_path / "said.cfg").touch()
        (tmp_path / name).write_text(text)
        made.append(verijury.benchmark("t.yml", "s.db", use="tool.toml").made)
    assert made == [1, 1, 1, 0]


def test_two_python_verifiers_keep_their_own_modules_and_unknown_runs_can_be_retried(tmp_path):
    tasks(tmp_path / "tasks", 1)
    for name, word in (("one", "PROVED"), ("two", "no")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.py").write_text(f"WORD = {word!r}")
        (tmp_path / name / "tool.py").write_text(
            "import config, verijury\n"
            f"main = verijury.CommandVerifier({name!r}, ['echo', config.WORD, '{{program}}'], true=verijury.Rule(output='PROVED'))"
        )
    verijury.benchmark("tasks", "s.db", use="one/tool.py,two/tool.py", jobs=1)
    assert stored(tmp_path / "s.db", "verifier, verdict") == [("one", "true"), ("two", "unknown")]
    assert verijury.benchmark("tasks", "s.db", use="one/tool.py,two/tool.py", retry="inconclusive").made == 1


def test_repetitions_give_deviations_and_mark_a_flip(tmp_path):
    tool = StandIn(tmp_path / "tool", f"mkdir {tmp_path}/once || echo PROVED")
    tasks(tmp_path / "tasks", 1)
    assert answer("bench", "tasks", "--use", tool.file, "--repeat", 3, "--jobs", 1)["made"] == 3
    report = answer("report", "results.db")
    assert report["flips"] == [
        {"task": "tasks/t00.yml", "verifier": "standin", "verdicts": ["unknown", "true", "true"]}
    ]
    assert report["verifiers"]["standin"]["cpu_time_deviation"] > 0
    assert "standin said unknown, true, true" in cli("report", "results.db").stdout


def test_shards_part_the_tasks_and_merge_once(tmp_path):
    tool = StandIn(tmp_path / "tool")
    tasks(tmp_path / "tasks", 5)
    for index in (1, 2, 3):
        verijury.benchmark("tasks", f"{index}.db", use=tool.file, shard=f"{index}/3")
    assert tool.calls == [0, 1, 2, 3, 4]
    assert list(answer("report", "1.db", "2.db", "3.db")["verifiers"]) == ["standin"]
    assert "Added 5 runs" in cli("merge", "1.db", "2.db", "3.db", "--store", "all.db").stdout
    assert verijury.merge_stores(["3.db", "1.db", "all.db"], "all.db") == 0
    assert verijury.benchmark("tasks", "all.db", use=tool.file).made == 0
    assert "$ " in cli("report", "all.db", "--log", "t04.yml").stdout
    verijury.benchmark("tasks/t00.yml", "again.db", use=tool.file)
    assert verijury.merge_stores(["again.db"], "all.db") == 1
    assert stored(tmp_path / "all.db", "repetition")[:3] == [(1,), (2,), (1,)]


def test_a_benchexec_definition_gives_tasks_and_limits(tmp_path):
    tasks(tmp_path / "a", 4)
    (tmp_path / "all.set").write_text("a/*.yml")
    (tmp_path / "d.xml").write_text("""<benchmark tool="cpachecker" timelimit="1 min" memlimit="2 GB" cpuCores="1">
      <rundefinition name="r"/>
      <tasks><includesfile>all.set</includesfile><exclude>a/t03.yml</exclude>
        <propertyfile expectedverdict="false">a/unreach-call.prp</propertyfile></tasks>
      <tasks><include>a/t00.yml</include></tasks></benchmark>""")
    ended = cli("bench", "d.xml", "--use", "cbmc", "--time", 70)
    assert "Its tool and options are not used" in ended.stderr
    rows = stored(tmp_path / "results.db", "task, verdict, settings")
    assert [row[:2] for row in rows] == [("a/t00.yml", "true"), ("a/t01.yml", "false")]
    assert json.loads(rows[0][2]) == {"cores": 1, "cpu_time": 60, "memory": 2_000_000_000, "time": 70}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.c"], "nothing.c"),
        (["none/*.yml"], "no task is found"),
        (["tasks", "--use", "cbmd"], "cbmd"),
        (["tasks", "--shard", "3/2"], "I/N"),
        (["tasks", "--repeat", "0"], "repeat"),
        (["tasks", "--jobs", "2", "--scheduler", "x"], "--jobs"),
        (["tasks", "--cpu-time", "-1"], "above 0"),
    ],
)
def test_bad_usage_is_refused_before_a_store_is_made(tmp_path, arguments, message):
    tasks(tmp_path / "tasks", 1)
    ended = cli("bench", *arguments)
    assert (ended.returncode, message in ended.stderr) == (2, True), ended.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["tasks"]


def test_energy_is_kept_where_the_counters_are_readable(tmp_path, monkeypatch):
    zone = tmp_path / "rapl" / "intel-rapl:0"
    zone.mkdir(parents=True)
    for name, text in {"name": "package-0", "max_energy_range_uj": "100000000", "energy_uj": "99000000"}.items():
        (zone / name).write_text(text)
    tool = StandIn(tmp_path / "tool", f"echo 4000000 > {zone}/energy_uj")
    tasks(tmp_path / "tasks", 1)
    for folder, store in (("rapl", "with.db"), ("none", "without.db")):
        monkeypatch.setenv("VERIJURY_RAPL", str(tmp_path / folder))
        verijury.benchmark("tasks", store, use=tool.file)
    assert 0 < stored(tmp_path / "with.db", "energy")[0][0] <= 5
    assert stored(tmp_path / "without.db", "energy") == [(None,)]


def test_a_python_object_is_a_column_and_an_observer_sees_each_run(tmp_path):
    tasks(tmp_path / "tasks", 2)
    seen = []
    actor = verijury.Named("mine", verijury.verifier("cbmc"))
    verijury.benchmark("tasks", "s.db", use=[actor], observer=seen.append)
    runs = [
        (event.verifier, event.verdict.value, event.done, event.total)
        for event in seen
        if isinstance(event, verijury.Measured)
    ]
    assert runs == [("mine", "true", 1, 2), ("mine", "false", 2, 2)]


def test_a_terminal_gets_a_bar_and_the_wrong_answers(tmp_path):
    tasks(tmp_path / "tasks", 2)
    task(tmp_path / "tasks", "[red]odd", UNSAFE)
    reader, writer = pty.openpty()
    command = [*VERIJURY, "bench", "tasks", "--use", "cbmc"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=writer, env=os.environ | {"TERM": "xterm"}):
        os.close(writer)
        shown = subprocess.run(["cat"], stdin=reader, capture_output=True).stdout.decode(sys.getfilesystemencoding())
    os.close(reader)
    assert "3/3" in shown
    assert "tasks/[red]odd.yml: false, which is WRONG" in shown
    assert "t00.yml" not in shown
