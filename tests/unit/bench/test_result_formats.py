"""Other people's tables, as they really save them."""

import bz2
import contextlib
import csv
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli
from support.benching import SMALL, table_of

import verijury

XML = """<?xml version="1.0"?>
<result benchmarkname="tool" name="main.Loops" block="Loops" tool="Tool" version="2.1" timelimit="90 s">
  <run name="../c/a.yml" properties="unreach-call" expectedVerdict="true">
    <column title="status" value="true"/><column title="category" value="correct"/>
    <column title="cputime" value="1.5s"/><column title="memory" value="2000000B"/><column title="cpuenergy" value="7J"/>
  </run>
  <run name="../c/b.yml" properties="unreach-call">
    <column title="status" value="false(unreach-call)"/><column title="category" value="wrong"/>
  </run>
  <run name="../c/c.yml" properties="unreach-call" expectedVerdict="false">
    <column title="status" value="TIMEOUT (false(unreach-call))"/><column title="category" value="error"/>
  </run>
  <run name="../c/d.yml" properties="unreach-call" expectedVerdict="false">
    <column title="status" value="false"/><column title="category" value="correct-unconfirmed"/>
  </run>
  <run name="../c/unfinished.yml"/>
</result>
"""
GENERATED = """tool\t\t\tOne 1.0\tOne 1.0\tTwo\tTwo
run set\t\t\tone\tone\ttwo\ttwo
../c/\t\t\tstatus\tcputime (s)\tstatus\tcputime (s)
a.yml\tunreach-call\ttrue\ttrue\t1.5\tfalse(unreach-call)\t2
a.yml\tvalid-memsafety\tfalse(valid-free)\tfalse(valid-deref)\t1\t\t
"""
ARFF = """@RELATION runs
@ATTRIBUTE instance_id STRING
@ATTRIBUTE repetition NUMERIC
@ATTRIBUTE algorithm STRING
@ATTRIBUTE runtime NUMERIC
@ATTRIBUTE runstatus {ok, timeout, memout, crash}
@DATA
% a remark
'a, b',1,x,2.5,ok
'a, b',1,y,1000,timeout
c,1,x,?,memout
"""


def seen(table):
    return [(row.task, row.setup.name, row.status, row.category.value, row.cpu_time) for row in table.rows]


@pytest.mark.parametrize("pack", [bytes, bz2.compress])
def test_benchexec_xml(tmp_path, pack):
    path = tmp_path / f"tool.results.main.xml{'.bz2' * (pack is not bytes)}"
    path.write_bytes(pack(XML.encode()))
    with zipfile.ZipFile(tmp_path / "tool.logfiles.zip", "w") as archive:
        archive.writestr("tool.logfiles/main.a.yml.log", "all is well")
    table = verijury.read_results(tmp_path)
    assert seen(table) == [
        ("../c/a.yml", "tool.main", "true", "correct", 1.5),
        ("../c/b.yml", "tool.main", "false", "wrong", None),
        ("../c/c.yml", "tool.main", "timeout", "unsolved", None),
        ("../c/d.yml", "tool.main", "false", "correct-unconfirmed", None),
    ]
    tool = verijury.summarize(table)["verifiers"]["tool.main"]
    assert (tool["score"], tool["cpu_limit"], tool["total"]["memory"], tool["total"]["energy"]) == (-14, 90, 2e6, 7)
    assert "1 runs have no result" in table.notes[0]
    assert "all is well" in cli("report", path, "--log", "a.yml").stdout


def test_table_generator_csv(tmp_path):
    (tmp_path / "t.csv").write_text(GENERATED)
    assert seen(verijury.read_results(tmp_path / "t.csv")) == [
        ("a.yml [unreach-call]", "one", "true", "correct", 1.5),
        ("a.yml [unreach-call]", "two", "false", "wrong", 2),
        ("a.yml [valid-memsafety]", "one", "unknown", "unsolved", 1),
    ]


def test_aslib(tmp_path):
    (tmp_path / "algorithm_runs.arff").write_text(ARFF)
    (tmp_path / "description.txt").write_text("performance_type: [runtime]\nalgorithm_cutoff_time: 100\n")
    assert seen(verijury.read_results(tmp_path)) == [
        ("a, b", "x", "solved", "correct", 2.5),
        ("a, b", "y", "timeout", "unsolved", 100),
        ("c", "x", "out-of-memory", "unsolved", None),
    ]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("task,expected,x,y\na,true,TRUE,false", [("x", "true", "correct", None), ("y", "false", "wrong", None)]),
        ("task,family,x,y\na,loops,1,0", [("x", "solved", "correct", None), ("y", "unknown", "unsolved", None)]),
        ("instance,x (ms),y,z\na,1500,timeout,", [("x", "solved", "correct", 1.5), ("y", "timeout", "unsolved", None)]),
    ],
)
def test_a_column_for_each_verifier(tmp_path, text, rows):
    assert [row[1:] for row in seen(table_of(tmp_path, text))] == rows


@pytest.mark.parametrize(
    ("text", "rows", "note"),
    [
        ("id,task,x,y / 1,a,1.0,0.0 / 2,b,0,1 / ,Total,1,1", "solved unknown unknown solved", "line 4 is taken"),
        ("task,tool,expected,status,result / a,x,false,ok,true", "true!", "not used: status"),
        ("task,solver,expected,result / a,x,sat,sat / a,y,sat,unsat", "false true!", None),
        ("task,tool,status / a,x,correct / b,x,wrong / c,x,splendid", "solved wrong! error", "'splendid' (1)"),
        ("task,tool,solved,time / a,x,True,1 / b,x,False,900", "solved unknown", None),
        ("task,tool,status,time_ms,cutoff / a,x,ok,600000,60 / b,x,ok,600,60", "timeout solved", None),
        ("task,x,y / a,1.5,9000 / b,9000,2.5", "solved timeout timeout solved", "taken for timeouts"),
        ("task,oracle,x,x_time / a,true,false,2.5 / b,true,true,3", "false! true", None),
        ("task,x,y / a,true,crashed", "true error", None),
        ("result,tool,task / ok,x,a / solved,x,b", "solved solved", None),
        ("task,tool,result / a,x,true / sum,x,true", "true true", None),
        ("task,x,y / a,1,0 / Total,1,0 / b,1,0", "solved solved unknown unknown", "line 3 is taken"),
        ("a,true,true / b,true,false", "true false", "line 1 is taken for the header"),
        ("task,tool,result / a,x,true / b,X,true", "true true", "'X' and 'x' are taken for two"),
        ("task;x (a, b) / a;true", "true", None),
    ],
)
def test_tables_that_are_easily_misread(tmp_path, text, rows, note):
    table = table_of(tmp_path, text.replace(" / ", "\n"))
    assert " ".join(row.status + "!" * (row.category.value == "wrong") for row in table.rows) == rows
    assert note in " ".join(table.notes) if note else not table.notes


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        ("1.200;7", [1.2, 7]),
        ("1,200;0,5", [1.2, 0.5]),
        ("1.200;0,5", [1200, 0.5]),
        ("1.200;1.234.567", [1200, 1234567]),
        ("1,200;1,234.5", [1200, 1234.5]),
        ("1\u00a0200,5;1'200", [1200.5, 1200]),
    ],
)
def test_the_other_numbers_show_what_a_mark_means(tmp_path, cells, seconds):
    table = table_of(tmp_path, f"task;tool;version;result;cpu_time;wall_time\na;x;6.1;true;{cells}")
    assert [table.rows[0].cpu_time, table.rows[0].wall_time] == seconds


def test_spaces_inside_quotes_are_kept(tmp_path):
    table = table_of(tmp_path, 'task,tool,result\n"a ""b"" , c" ,x,true\nd "e" f,x,true')
    assert table.tasks == ['a "b" , c', 'd "e" f']


def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path):
    text = XML.replace('"1.0"?>', '"1.0" encoding="ISO-8859-1"?>').replace("a.yml", "größe.yml")
    (tmp_path / "t.xml").write_bytes(text.encode("latin-1"))
    assert verijury.read_results(tmp_path / "t.xml").rows[0].task == "../c/größe.yml"


def test_the_file_of_a_block_is_left_out_beside_that_of_all_blocks(tmp_path):
    (tmp_path / "tool.results.main.xml").write_text(XML)
    (tmp_path / "tool.results.main.Loops.xml").write_text(XML[: XML.index('<run name="../c/b')] + "</result>")
    assert len(verijury.read_results(tmp_path).rows) == 4


def test_exports_keep_repetitions_and_versions(tmp_path):
    for name in ("old.csv", "new.csv"):
        table_of(tmp_path, "task,verifier,verdict\na,x,true\na,x,unknown\na,y,solved", name)
    table = verijury.read_results(tmp_path / "old.csv", tmp_path / "new.csv")
    verijury.save_csv(table, tmp_path / "out.csv")
    verijury.save_benchexec(table, tmp_path / "xml")
    for source in ("out.csv", "xml"):
        assert sorted(seen(verijury.read_results(tmp_path / source))) == sorted(seen(table))
    assert verijury.compare(verijury.read_results(tmp_path / "out.csv")) == verijury.compare(table)


SAVED = {
    "BOM and CRLF": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "UTF-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "empty rows and a title": lambda text: ("My results,,,\n\n" + text.replace("\n", "\n,,,,,,,\n")).encode(),
    "bars": lambda text: text.replace(",", "|").encode(),
    "a title with a comma over semicolons": lambda text: ("Results, May\n" + text.replace(",", ";")).encode(),
    "details of the export": lambda text: ("Benchmark,SV-COMP\n# by me, today\n" + text).encode(),
    "Excel's line for the delimiter": lambda text: ("sep=;\n" + text.replace(",", ";")).encode(),
    "a remark and a total": lambda text: (text + "Total,,,,62.5\n# more, later\n").encode(),
    "every cell in quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text).encode(),
    "spaces after quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"  ', text).encode(),
    "a total with a count": lambda text: (text + "Total (15 runs),,,,62.5\n").encode(),
    "spaces and capitals": lambda text: (
        text.replace(",", " , ").replace("true", "TRUE").replace("task", "Task").encode()
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_csv_as_people_save_it(tmp_path, form):
    text = SMALL.replace("slow", "zäh")
    (tmp_path / "my table.csv").write_bytes(SAVED[form](text))
    assert seen(verijury.read_results(tmp_path / "my table.csv")) == seen(table_of(tmp_path, text))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "t.csv:1: expected a table"),
        ("t.csv", b"task,verifier,verdict\n", "no runs"),
        ("t.csv", b"task,verifier,verdict,cpu_time\na,x,true,soon\n", "t.csv:2:4: expected a number"),
        ("t.csv", b"task,verifier,verdict,cpu_time\na,x,true,-1\n", "t.csv:2:4: expected a number"),
        ("t.csv", b'task,verifier,verdict,cpu_time\na,x,true,"1,234"\n', "a fraction or thousands"),
        ("t.csv", b"task,verifier,verdict,expected\na,x,true,perhaps\n", "t.csv:2: the expected verdict"),
        ("t.csv", b'n,m,task,tool,result,time\n1,7,a,x,true,"1,234"\n', "a fraction or thousands"),
        ("t.csv", b"task,x,tokens\na,0,17\nb,1,5\n", "`x` has 1 and 0, but `tokens`"),
        ("t.csv", b"task,tool,config,result\na,x,p,true\na,x,q,true\n", "t.csv:3:3: .*another `config`"),
        ("t.csv", SMALL.replace("slow", "zäh").encode("latin-1"), "t.csv:7: .*0xE4.*save the file as UTF-8"),
        ("t.arff", ARFF.replace("c,1", "é,1").encode("latin-1"), "t.arff:11: .*save the file as UTF-8"),
        (
            "t.csv",
            b'task,tool,result,note\na,x,true,"5 inch\nb,x,true,\n',
            "t.csv:2: not valid CSV: .*must end with one",
        ),
        ("t.csv", b"task,tool,result,time\na,x,true,1,5\n", "t.csv:2: expected 4 cells .*'5'.*needs quotes"),
        ("t.csv", b"task,tool,result,time\n,,,s\na,x,true,1\n", "t.csv:2: the task is empty beside 's'.*unit"),
        ("t.csv", b"task,tool,result,time (us)\na,x,true,1\n", "t.csv:1:4: the unit 'us' is not known"),
        ("t.csv", b"task;x\na;0,5\nb;0.5\nc;1.200\n", "t.csv:4:2: '1.200' may be a fraction or thousands"),
        ("t.csv", SMALL.encode()[:-20], "t.csv:16: .*cut off"),
        ("t.xml", XML.encode()[:400], r"t.xml:\d"),
        ("t.xml", b"<benchmark/>", "goes to `verijury bench`"),
        ("t.xml", b'<!DOCTYPE r [<!ENTITY a "b">]><result/>', "entities"),
        ("t.xml.bz2", bz2.compress(XML.encode())[:-9], "cut off"),
        ("algorithm_runs.arff", ARFF.replace("2.5,", "").encode(), "arff:9: expected 5 values"),
    ],
)
def test_bad_input_has_a_place_and_a_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(verijury.InputError, match=message):
        verijury.read_results(tmp_path / name)


def test_tasks_of_two_sources_meet_by_the_end_of_their_path(tmp_path):
    table_of(
        tmp_path,
        "task,verifier,expected,verdict\nc/x/a.yml,one,true,true\nc/y/b.yml,one,,true\nc/z/b.yml,one,,true",
        "1.csv",
    )
    table_of(tmp_path, "task,verifier,verdict\n../x/a.yml,two,false\nb.yml,two,false", "2.csv")
    table = verijury.read_results(tmp_path / "1.csv", tmp_path / "2.csv")
    assert [row[::3] for row in seen(table)[3:]] == [("c/x/a.yml", "wrong"), ("b.yml", "unchecked")]


NAMES = st.text("ab=+'\",;<&é -", min_size=1, max_size=6).map(str.strip).filter(lambda name: name[:1] not in ("", "'"))
RUNS = st.tuples(st.sampled_from(["true", "false", "unknown", "timeout", "conflict", "error"]), st.integers(0, 9999))


@given(st.dictionaries(st.tuples(NAMES, NAMES), RUNS, min_size=1, max_size=8), st.sampled_from(["true", "false", ""]))
def test_exports_read_back_as_the_same_table(tmp_path_factory, runs, expected):
    folder = tmp_path_factory.mktemp("exports")
    with (folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        lines = [(*key, expected, verdict, hundredths / 100) for key, (verdict, hundredths) in runs.items()]
        csv.writer(file).writerows([("task", "verifier", "expected", "verdict", "cpu_time"), *lines])
    table = verijury.read_results(folder / "in.csv")
    assert [(row.task, row.setup.name, row.status) for row in table.rows] == [
        (*key, run[0]) for key, run in runs.items()
    ]
    verijury.save_csv(table, folder / "out.csv")
    verijury.save_benchexec(table, folder / "xml")
    for source in ("out.csv", "xml"):
        assert sorted(seen(verijury.read_results(folder / source))) == sorted(seen(table))


@given(st.sampled_from([("t.csv", SMALL), ("t.csv", GENERATED), ("t.xml", XML), ("t.arff", ARFF)]), st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, sample, data):
    path, text = tmp_path_factory.mktemp("damaged") / sample[0], sample[1]
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        text = (
            text[:start]
            + data.draw(st.text(",\t\n\"'<>0e-.", max_size=3))
            + text[start + data.draw(st.integers(0, 20)) :]
        )
    path.write_text(text)
    with contextlib.suppress(verijury.InputError):
        table = verijury.read_results(path)
        assert verijury.summarize(table)["runs"] == len(table.rows) > 0
        assert verijury.simulate(verijury.read_results(path, cpu_limit=900))["tasks"] == len(table.tasks)
