"""What is shown of an undecided function: a failure that may rest on a guess, and a precondition."""

import json
import shlex
from collections.abc import Iterator, Sequence

from verijury.app.result import Result
from verijury.core.evidence import Demand
from verijury.report.evidence_text import describe_counterexample, listed


def describe_hint(result: Result) -> Iterator[str]:
    hint = result.hint
    if hint is None:
        return
    if hint.failure:
        cause = f", as {hint.failure.doubts[0]}" if hint.failure.doubts else ""
        yield f"  This failure may be one that no caller causes{cause}."
        yield from describe_counterexample(hint.failure, result.quotable)
    if hint.demands:
        yield f"  It is proved with: {as_flags(hint.demands)}"
        yield from listed("That also says that", [demand.meaning for demand in hint.demands if demand.meaning])
        yield "  In verijury.toml:"
        yield from (f"    {line}" for line in as_settings(hint.demands, result.function or ""))
    if hint.proof:
        yield from listed("Bounds:", hint.proof.bounds)


def as_flags(demands: Sequence[Demand]) -> str:
    return " ".join(f"--{option.replace('_', '-')} {shlex.quote(value)}" for option, value, _ in demands)


def as_settings(demands: Sequence[Demand], function: str) -> Iterator[str]:
    """A string of JSON is one of TOML too."""
    yield f"[functions.{function if function.isascii() and '$' not in function else json.dumps(function)}]"
    for option in dict.fromkeys(demand.option for demand in demands):
        values = [demand.value for demand in demands if demand.option == option]
        yield f"{option.replace('_', '-')} = {json.dumps(values, ensure_ascii=False)}"
