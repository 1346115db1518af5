"""The CoVeriTeam language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SAFE
from support.texts import ANSWERS

import verijury as vj
from verijury import InputError, Verdict


@pytest.fixture
def script(tmp_path):
    def run(text, **inputs):
        (tmp_path / "p.cvt").write_text(text)
        return vj.run_script(tmp_path / "p.cvt", inputs, printer=len, install=False)

    return run


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("x = 'a'\ny = 'b';", (2, 1), "expected ';', but found 'y'"),
        ("x = SEQUENCE(", (1, 14), "but the file ends"),
        ('x = "open;', (1, 5), "not closed"),
        ("// nothing", (1, 1), "no statement"),
        ("x = 3;", (1, 5), "'3' cannot stand here"),
        ("\n  print(program_path);", (2, 9), "--input program_path=VALUE"),
        ("x = SEQUENZE();", (1, 5), "SEQUENCE"),
        ("x = SEQUENCE(Identity({'a'}), 'b');", (1, 31), "needs an actor here, but was given text"),
        ('v = ActorFactory.create(ProgramVerifier, "cbmc");\nx = PARALLEL(v, v);', (2, 5), "cbmc and cbmc both give"),
        ('v = ActorFactory.create(ProgramVerifier, "nosuch");', (1, 5), "'nosuch' is not one"),
        ('v = ActorFactory.create(ProgramVerifier, "nosuch.yml");', (1, 5), "cannot read"),
        ('v = ActorFactory.create(Classifier, "cbmc");', (1, 5), "needs a model and a verifier"),
        ('p = ArtifactFactory.create(CProgram, "absent.c");', (1, 5), "absent.c: cannot read"),
        ("x = execute(Identity({'a'}), {});", (1, 5), "needs 'a'"),
        ("m = {'a': 'b'};\nprint(m.c);", (2, 7), "no 'c'"),
        ("x = ITE(Identity({'a'}));", (1, 5), "takes 2 to 3 arguments"),
        ("fun f() { return f(); }\nf();", (1, 18), "deeper than the limit"),
        ("x = " + "NOT " * 5000 + "y;", (1, 441), "deeper than the limit"),
        ("x = __import__('os').system('touch x');", (1, 5), "no function"),
    ],
    ids=range(19),
)
def test_an_error_has_its_line_and_column(script, text, place, message):
    with pytest.raises(InputError, match=message) as caught:
        script(text)
    assert (caught.value.line, caught.value.column) == place


@pytest.mark.parametrize(
    ("text", "place", "byte"),
    [
        ("x = 'a';\nprint(\u201ca\u201d);", (2, 7), "0x93"),
        ("K\xf6ln = 'a';", (1, 2), "0xF6"),
        ("x = 'a';\r\nprint('K\xf6ln.c');", (2, 9), "0xF6"),
    ],
)
def test_a_byte_of_another_encoding_is_named_with_its_remedy(tmp_path, text, place, byte):
    (tmp_path / "p.cvt").write_bytes(text.encode("cp1252"))
    with pytest.raises(InputError, match=f"the byte {byte} is not UTF-8; save the file as UTF-8") as caught:
        vj.run_script(tmp_path / "p.cvt", printer=len)
    assert (caught.value.line, caught.value.column) == place


def test_such_a_byte_is_harmless_in_a_comment_and_a_path_of_windows_is_none(tmp_path):
    (tmp_path / "p.cvt").write_bytes(b"// K\xf6ln\nprint('suite\\x86'); /* \xe9 */")
    assert vj.run_script(tmp_path / "p.cvt", printer=len).printed == ("suite\\x86",)


def test_a_program_that_explodes_is_stopped(script):
    text = "fun f0() { return 'x'; }" + "".join(f"fun f{n + 1}() {{ f{n}(); f{n}(); }}" for n in range(40)) + "f40();"
    with pytest.raises(InputError, match="200,000 steps"):
        script(text)


def test_the_utilities(script, tmp_path):
    (tmp_path / "a.txt").write_text("g1\n")
    (tmp_path / "b.txt").write_text("g2\ng1\n")
    result = script("""
        goals = {'a': ArtifactFactory.create(TestGoal, "a.txt"), 'b': ArtifactFactory.create(TestGoal, "b.txt"),
                 'spec': ArtifactFactory.create(BehaviorSpecification, "")};
        join = Joiner(TestGoal, {'a', 'b'}, 'a');
        all = PARALLEL(SEQUENCE(REPEAT('a', join), Rename({('a', TestGoal): 'joined'})), Copy({'b': TestGoal}),
                       Setter('verdict', ArtifactFactory.create(Verdict, "true")), SEQUENCE(SpecToTestSpec(), TestSpecToSpec()));
        return execute(SEQUENCE(Identity(join), all), goals);""")
    assert list(result.artifacts) == ["joined", "b", "verdict", "spec"]
    assert result.artifacts["joined"].content == b"g1\ng2\n"


MEMBERS = {"t": {"TRUE"}, "f": {"FALSE"}, "u": {"UNKNOWN"}, "o": {"UNKNOWN", "TIMEOUT"}}
ATOMS = st.one_of(
    st.tuples(
        st.sampled_from("tfuo"), st.sets(st.sampled_from(["TRUE", "FALSE", "UNKNOWN", "TIMEOUT", "ERROR"]), min_size=1)
    ).map(lambda p: (f"ELEMENTOF({p[0]}, {{{', '.join(sorted(p[1]))}}})", bool(MEMBERS[p[0]] & p[1]))),
    st.tuples(st.sampled_from("tfu"), st.sampled_from("tfu")).map(lambda p: (f"'{p[0]}' != '{p[1]}'", p[0] != p[1])),
    st.sampled_from([("INSTANCEOF(t, Verdict)", True), ("INSTANCEOF(t, Witness)", False), ("f == FALSE", True)]),
)
CONDITIONS = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        inner.map(lambda c: (f"NOT ({c[0]})", not c[1])),
        st.tuples(inner, inner, inner).map(
            lambda c: (f"({c[0][0]}) OR NOT ({c[1][0]}) AND ({c[2][0]})", c[0][1] or (not c[1][1] and c[2][1]))
        ),
    ),
    max_leaves=8,
)


@given(CONDITIONS)
def test_conditions(tmp_path_factory, condition):
    path = tmp_path_factory.getbasetemp() / "condition.cvt"
    path.write_text(
        f"{ANSWERS} return execute(ITE({condition[0]}, Setter('r', t), Setter('r', f)), {{'t': t, 'f': f, 'u': u, 'o': o}});"
    )
    assert vj.run_script(path).verdict is (Verdict.TRUE if condition[1] else Verdict.FALSE)


WORDS = "x ; = ( ) { } , : . 'a' t NOT AND == fun return print execute SEQUENCE ITE REPEAT Rename Copy Joiner Setter ELEMENTOF TRUE Verdict"
VALUES = st.recursive(
    st.sampled_from(
        ["t", "'a'", "TRUE", "Verdict", "Artifact", "ProgramVerifier", "{}", "Identity({'a'})", "'a' == 'b'"]
    ),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "{{{}, {}}}",
                "{{{}: {}}}",
                "({}, {})",
                "Rename({})",
                "Copy({})",
                "print({})",
                "Joiner({}, {}, 'a')",
                "{}.a",
            ]
            + [
                f"{name}({{}}, {{}})"
                for name in [
                    "execute",
                    "SEQUENCE",
                    "REPEAT",
                    "ITE",
                    "Setter",
                    "PORTFOLIO",
                    "ArtifactFactory.create",
                    "ELEMENTOF",
                    "set_actor_name",
                ]
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@given(st.one_of(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join), VALUES.map("x = {};".format)))
def test_any_text_runs_or_is_refused_with_a_place(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.cvt"
    path.write_text(f"{ANSWERS}\n{text}")
    try:
        vj.run_script(path, printer=len, time=0.2)
        place = (2, 1)
    except InputError as error:
        place = (error.line, error.column)
    assert place >= (2, 1)


def test_a_program_cannot_be_its_own_actor(tmp_path, program):
    (tmp_path / "mine.cvt").write_text('v = ActorFactory.create(ProgramVerifier, "mine.cvt");')
    with pytest.raises(InputError, match="limit of 5"):
        vj.verify(program(SAFE), use=tmp_path / "mine.cvt")


def test_a_c_program_is_no_java_program(script, program):
    text = "return execute(ITE(INSTANCEOF(p, {}), Setter('r', t), Setter('r', f)), {{'p': ArtifactFactory.create(Program, path)}});"
    verdicts = [script(ANSWERS + text.format(kind), path=program(SAFE)).verdict for kind in ("CProgram", "JavaProgram")]
    assert verdicts == [Verdict.TRUE, Verdict.FALSE]
