"""The verifiers that work for a validation."""

from collections.abc import Sequence

from verijury.c.evidence.validation import Jury
from verijury.c.task import CTask
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.esbmc import EsbmcKind
from verijury.c.verifiers.eva import Eva
from verijury.c.verifiers.search import Search
from verijury.core.actor import Actor, Context
from verijury.core.events import Event, Finished, Started
from verijury.core.outcome import Outcome
from verijury.jury.juror import Juror
from verijury.jury.strategies import Slice, equal_slices, sequence

#: Each verifier with its share of the time that is left. Most answers come soon, so the first turns are short.
_TURNS = ((Cbmc, 0.1), (Search, 0.3), (Eva, 0.15), (Cbmc, 0.5), (EsbmcKind, 0.7), (Search, 1), (Cbmc, 1))


def helping_jury(members: Sequence[Actor] = ()) -> Jury:
    """`members` in turn, or else the built-in verifiers. Their answers, being about a variant, go unreported."""
    if members:
        actor = sequence(equal_slices(members))
    else:
        actor = sequence([Slice(Juror(verifier()), share, retry=True) for verifier, share in _TURNS])

    def decide(task: CTask, context: Context) -> Outcome:
        def observer(event: Event) -> None:
            if not isinstance(event, Started | Finished):
                context.observer(event)

        inner = context._replace(observer=observer, whole=context.budget)
        outcome: Outcome = actor.act({"task": task, "outcome": Outcome()}, inner)["outcome"]
        return outcome

    return decide
