"""Described tools and compositions on the built-in languages other than C."""

import shlex

import pytest
from support import ROOT

import verijury as vj
from verijury import Reason, Verdict
from verijury.scr.tools import SPIN
from verijury.tools.find import require

SPEC = ROOT / "examples" / "scr" / "access-control.scr"
BROKEN = SPEC.read_text() + "\nassert NeverAlarm: cGuardAlarm = Off\n"
SAYS_TRUE = vj.Function("liar", {}, {"verdict": vj.Answer}, lambda given: {"verdict": vj.Answer(Verdict.TRUE)})


@pytest.fixture
def broken(tmp_path):
    (tmp_path / "broken.scr").write_text(BROKEN)
    return tmp_path / "broken.scr"


def test_a_composition_decides_each_property_of_a_specification(broken):
    composition = vj.Sequence(vj.verifier("induction"), vj.Ite(~vj.DECIDED, vj.verifier("search")))
    result = vj.verify(broken, use=composition, property="FreshStart,NeverAlarm")
    assert result.properties == {"FreshStart": Verdict.TRUE, "NeverAlarm": Verdict.FALSE}
    assert result.confirmed
    assert result.counterexample.steps


def test_an_actor_answers_for_all_the_properties_together(broken):
    answer = vj.execute(vj.verifier(), {"program": broken}, property="FreshStart,NeverAlarm")["verdict"]
    assert (answer.verdict, answer.confirmed) == (Verdict.FALSE, True)
    alone = vj.execute(vj.verifier("induction"), {"program": SPEC}, time=3)["verdict"]
    assert alone.verdict is not Verdict.FALSE


def test_a_failure_that_a_composition_passes_over_still_counts(broken):
    result = vj.verify(broken, use=vj.Sequence(vj.verifier("search"), SAYS_TRUE), property="NeverAlarm")
    assert (result.verdict, result.overruled) == (Verdict.FALSE, ("sequence(search, liar)",))


def test_a_proof_of_another_specification_is_dropped(broken, tmp_path):
    (tmp_path / "other.scr").write_text(BROKEN.replace("NeverAlarm: cGuardAlarm = Off", "NeverAlarm: true"))
    swap = vj.Sequence(vj.Setter("program", vj.Program(tmp_path / "other.scr")), vj.verifier("induction"))
    assert vj.verify(broken, use=swap, property="NeverAlarm").runs[0].reason is Reason.GUARD


@pytest.mark.needs("spin")
def test_a_described_tool_reads_promela_with_the_macros_of_the_options(tmp_path):
    model = tmp_path / "model.pml"
    model.write_text("init { assert(N < 3) }\n")
    simulate = f'{shlex.join(require(SPIN).argv)} "$1"'
    rules = {"true": vj.Rule("1 process created", exit=0), "false": vj.Rule("assertion violated", exit=1)}
    tool = vj.CommandVerifier(
        "walk", ["sh", "-c", simulate, "{property_name}", "{program}"], language="promela", **rules
    )
    verdicts = [vj.verify(model, use=tool, property="assertions", define=[f"N={n}"]).verdict for n in (2, 3)]
    assert verdicts == [Verdict.TRUE, Verdict.FALSE]


def test_a_composition_verifies_the_mutant_and_not_the_file(program):
    path = program("int main(void) {\n  int x = 1 && 0 || 1;\n  if (!x) reach_error();\n}")
    study = vj.mutate(path, use=[vj.Named("composed", vj.verifier("cbmc")), "cbmc"], operators="LCR", order=1)
    caught = [mutant["caught_by"] for mutant in study["mutants"] if mutant["caught_by"]]
    assert caught == [["composed", "cbmc"]]
