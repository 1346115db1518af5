"""A task's features, and the plan that follows from them."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from verijury.core.plan import REST, Lane, Plan
from verijury.report.escaping import joined
from verijury.report.results.wording import grid, number


def describe_features(task: str, features: Mapping[str, float]) -> str:
    return joined([f"{task}:", *(f"  {line}" for line in grid(features.items()))])


def describe_plans(plans: Mapping[str, Plan]) -> str:
    return joined(f"  {line}" for name, plan in plans.items() for line in _plan(name, plan))


def _plan(name: str, plan: Plan) -> Iterator[str]:
    yield f"Plan for {name}, by {plan.selector}:"
    for core, lane in enumerate(plan.lanes, 1):
        yield f"  Core {core}: {_lane(lane)}" if len(plan.lanes) > 1 else f"  {_lane(lane)}"
    if plan.note:
        yield f"  Note: {plan.note}."
    if plan.scores:
        scores = ", ".join(f"{verifier} {score:.2f}" for verifier, score in plan.scores.items())
        yield f"  {plan.measure.capitalize()}: {scores}"
    if plan.trust is not None:
        yield f"  It rests {plan.trust:.0%} on measured tasks like this one, and {1 - plan.trust:.0%} on all of them."
    if plan.influences:
        yield f"  The features that do most for the lead of {plan.influences[0].favoured}:"
        rows = [["Feature", "Here", "Typical", "Effect"]]
        for influence in plan.influences:
            rows.append(
                [influence.feature, f"{influence.value:g}", f"{influence.typical:g}", f"{influence.effect:+.3f}"]
            )
        yield from (f"    {line}" for line in grid(rows))


def _lane(lane: Lane) -> str:
    """The turns with a limit come first. Of the others, each runs only if all before it give up."""
    limited = list(takewhile(lambda turn: turn.seconds != REST, lane))
    turns = [f"{turn.verifier} for {number(turn.seconds)} s" for turn in limited]
    unlimited = [turn.verifier for turn in lane[len(limited) :]]
    if not unlimited:
        return ", then ".join(turns)
    last, *reserves = unlimited
    text = ", then ".join([*turns, f"{last} to the end"])
    return f"{text}; if it gives up: {', '.join(reserves)}" if reserves else text
