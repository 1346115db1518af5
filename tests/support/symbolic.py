"""Symbolic execution by itself, without the native search that would contradict a wrong proof."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from verijury.c.harness.scenario import GENERAL, Scenario
from verijury.c.symbolic import asking
from verijury.c.symbolic.protocol import Analysis
from verijury.core.events import ignore
from verijury.jury.question import loaded
from verijury.jury.session import session
from verijury.registry.languages import Options, language_of


@contextmanager
def prover() -> Iterator[Callable[..., Analysis]]:
    """A function of a file and of options. All its calls share one process of the front end, which is slow to start."""
    with session(Options(time=3600), Path("program.c"), ignore) as context:

        def analyse(path: Path, seconds: float = 10, scenario: Scenario = GENERAL, **options: object) -> Analysis:
            question = language_of(path).ask_all(path, Options(**options))[0]
            return asking.prove(loaded(question, context).in_scenario(scenario, context), context, seconds)

        yield analyse
