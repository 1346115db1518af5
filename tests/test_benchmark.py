import subprocess
import sys

from support import HEAD, ROOT, SAFE, UNSAFE


def test_it_scores_resumes_and_reports_a_wrong_label(tmp_path):
    (tmp_path / "properties").mkdir()
    (tmp_path / "properties" / "unreach-call.prp").write_text("CHECK( init(main()), LTL(G ! call(reach_error())) )")
    for family, text in {"safe": SAFE, "mislabelled": UNSAFE}.items():
        (tmp_path / family).mkdir()
        (tmp_path / family / "t.c").write_text(HEAD + text)
        (tmp_path / family / "t.yml").write_text(
            "{input_files: t.c, options: {data_model: LP64},"
            " properties: [{property_file: ../properties/unreach-call.prp, expected_verdict: true}]}"
        )
    table = tmp_path / "table.csv"
    command = [
        sys.executable,
        ROOT / "benchmarks" / "svcomp.py",
        tmp_path,
        "--draw",
        "2",
        "--members",
        "--table",
        table,
    ]
    first = subprocess.run(command, capture_output=True, text=True)
    measured = table.read_text()
    assert first.returncode == 1
    assert "| auto | 2 | 1 | 1 | 0 | 0 | 1 |" in first.stdout
    assert "false from auto on mislabelled/t.yml" in first.stdout
    assert subprocess.run(command, capture_output=True, text=True).stdout == first.stdout
    assert table.read_text() == measured
