"""A task's features, and the plan that follows from them."""

from collections.abc import Iterator, Mapping

from verijury.core.plan import REST, Lane, Plan
from verijury.report.escaping import joined
from verijury.report.results.wording import grid, number


def describe_features(task: str, features: Mapping[str, float]) -> str:
    return joined([f"{task}:", *(f"  {line}" for line in grid(features.items()))])


def describe_plans(plans: Mapping[str, Plan]) -> str:
    return joined(f"  {line}" for name, plan in plans.items() for line in _plan(name, plan))


def _plan(name: str, plan: Plan) -> Iterator[str]:
    yield f"Plan for {name}, by {plan.selector}:"
    for index, lane in enumerate(plan.lanes, 1):
        yield f"  {f'Core {index}: ' * (len(plan.lanes) > 1)}{_lane(lane)}"
    if plan.note:
        yield f"  Note: {plan.note}."
    if plan.scores:
        scores = ", ".join(f"{verifier} {score:.2f}" for verifier, score in plan.scores.items())
        yield f"  {plan.measure.capitalize()}: {scores}"
    if plan.trust is not None:
        yield f"  It rests {plan.trust:.0%} on measured tasks like this one, and {1 - plan.trust:.0%} on all of them."
    if plan.influences:
        yield f"  The features that do most for the lead of {plan.influences[0].favoured}:"
        rows = ([one.feature, f"{one.value:g}", f"{one.typical:g}", f"{one.effect:+.3f}"] for one in plan.influences)
        yield from (f"    {line}" for line in grid([["Feature", "Here", "Typical", "Effect"], *rows]))


def _lane(lane: Lane) -> str:
    limited = next((index for index, turn in enumerate(lane) if turn.seconds == REST), len(lane))
    turns = [f"{name} for {number(seconds)} s" for name, seconds in lane[:limited]]
    rest = [turn.verifier for turn in lane[limited:]]
    others = f"; if it gives up: {', '.join(rest[1:])}" if rest[1:] else ""
    return ", then ".join([*turns, *(f"{name} to the end" for name in rest[:1])]) + others
