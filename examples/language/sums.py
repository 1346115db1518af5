"""A toy language, from outside Verijury. Each line of a `.sum` file is an equation such as `1 + 2 = 3`."""

import re
from dataclasses import dataclass
from pathlib import Path

import verijury as vj

RIGHT = vj.Property("right", "Every sum is right.")
SMALL = vj.Property("small", "No sum is above the limit.")
EQUATION = re.compile(r"\s*(\d{1,9}) *\+ *(\d{1,9}) *= *(\d{1,9})\s*")


@dataclass(frozen=True, kw_only=True)
class SumOptions(vj.BaseOptions):
    limit: int = vj.option(
        100, vj.Flag(vj.Scope.QUESTION, "the largest sum that is small", "N", int, setting=vj.Setting((int,)))
    )


class SumTask(vj.Task):
    def __init__(self, path: Path, property_name: str, equations: list[tuple[int, int, int]], limit: int) -> None:
        super().__init__("sums", path, property_name)
        self.equations = equations
        self.limit = limit


class Adder(vj.Verifier[SumTask]):
    name = "adder"
    language = "sums"

    def verify(self, task: SumTask, context: vj.Context) -> vj.Proof | vj.Counterexample:
        for line, (left, right, total) in enumerate(task.equations, 1):
            context.budget.check()
            place = (vj.Location(str(task.path), line),)
            if task.property_name == RIGHT.name and left + right != total:
                return vj.Counterexample(confirmed=True, stack=place, fault=f"a sum that should be {left + right}")
            if task.property_name == SMALL.name and total > task.limit:
                return vj.Counterexample(confirmed=True, stack=place, fault=f"a sum above {task.limit}")
        return vj.Proof("adding up")


class Sums(vj.OneFileLanguage[SumTask]):
    name = "sums"
    suffixes = (".sum",)
    properties = (RIGHT, SMALL)
    options = SumOptions
    verifiers = (Adder(),)

    def load(
        self, path: Path, content: bytes, property_name: str, options: vj.BaseOptions, context: vj.Context
    ) -> SumTask:
        equations = []
        for line, text in enumerate(content.decode("utf-8-sig", errors="replace").splitlines(), 1):
            if not (found := EQUATION.fullmatch(text)):
                raise vj.InputError("expected an equation such as 1 + 2 = 3", str(path), line)
            equations.append((int(found[1]), int(found[2]), int(found[3])))
        return SumTask(path, property_name, equations, SumOptions.of(options).limit)
