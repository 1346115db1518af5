"""Random writes to nested structs, unions and arrays. Each prover must agree with GCC on what they leave."""

import random
import subprocess

import pytest

import verijury
from verijury import Verdict

NUMBERS = ("unsigned char", "unsigned short", "unsigned", "unsigned long")
#: CBMC represents an array in one way up to 64 elements, and in another beyond.
LENGTHS = (2, 3, 65, 80)
#: By the depth that is left.
KINDS = {3: ("union", "union", "struct", "array"), 2: ("union", "struct", "array"), 1: ("array", "array", "union")}


def aggregate(chance, depth, may_be_long=True):
    """A declaration with `@` for its name, and some paths to its numbers, each with its type."""
    kind = chance.choice(KINDS[depth]) if depth else "number"
    if kind == "number":
        return f"{(number := chance.choice(NUMBERS))} @", [("", number)]
    if kind == "array":
        length = chance.choice(LENGTHS if may_be_long else LENGTHS[:2])
        element, paths = aggregate(chance, depth - 1, may_be_long and length < 64)
        places = (0, 1, length - 1)
        return element.replace("@", f"@[{length}]"), [(f"[{at}]{path}", type) for at in places for path, type in paths]
    members = [aggregate(chance, inner, may_be_long) for inner in (depth - 1, chance.randrange(depth))]
    chance.shuffle(members)
    body = "".join(f"{text.replace('@', f'm{number}')}; " for number, (text, _) in enumerate(members))
    paths = [(f".m{number}{path}", type) for number, (_, inner) in enumerate(members) for path, type in inner]
    return f"{kind} {{ {body}}} @", paths


def writes_and_sum(seed):
    chance = random.Random(seed)
    declaration, paths = aggregate(chance, 3)
    lines = [f"static {declaration.replace('@', 'all')};", "static unsigned long sum(void) { unsigned long sum = 0;"]
    for _ in range(6):
        path, type = chance.choice(paths)
        place = f"all{path}"
        if chance.random() < 0.5:
            lines.append(f"{{ {type} *place = &{place}; *place = {chance.randrange(1, 200)}; }}")
        else:
            lines.append(f"{place} = {chance.randrange(1, 200)};")
        lines.append(f"sum = (sum << 3 ^ {place}) + all{chance.choice(paths)[0]};")
    return "\n".join([*lines, "return sum; }\n"])


@pytest.mark.parametrize("seed", range(12))
def test_no_prover_misreads_what_was_written(program, tmp_path, monkeypatch, seed):
    text = writes_and_sum(seed)
    shown = program(text + 'int printf(const char *, ...); int main(void) { printf("%lu", sum()); }', "shown.c")
    subprocess.run(["gcc", "-w", shown, "-o", tmp_path / "shown"], check=True)
    total = subprocess.run(tmp_path / "shown", capture_output=True, text=True, check=True).stdout
    monkeypatch.setattr("verijury.c.native.scrutiny.contradiction", lambda task, context: None)
    failing = program(text + f"int main(void) {{ if (sum() == {total}ul) reach_error(); }}")
    result = verijury.verify(failing, use="cbmc,esbmc,eva", strategy="ensemble", cpu_time=10)
    assert (result.verdict, [run.verifier for run in result.runs if run.proof]) == (Verdict.FALSE, [])
