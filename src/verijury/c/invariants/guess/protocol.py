"""What the guesser's process is asked, and what it answers. Both travel as JSON, where tuples become lists."""

from collections.abc import Sequence
from typing import NamedTuple

from verijury.c.invariants.terms.exchange import Encoded

#: The files in its working folder: the `Job`, the pickled tree, and the states that observe.c wrote.
JOB_FILE, TREE_FILE, SAMPLES_FILE = "job.json", "tree", "rows"
#: Its exit code when it gives up. Python's own code after a traceback is 1.
GAVE_UP = 3
#: The number of a cut point, and a condition there.
Placed = tuple[int, Encoded]


class Job(NamedTuple):
    property_name: str
    #: Conditions that are worth a try.
    hints: Sequence[Placed]
    #: The claims of a witness. They may be assumed, and must be proved.
    required: Sequence[Placed]
    #: Whether no further round follows, so that the methods that seldom pay are tried too.
    is_last: bool
    #: The CPU time that the process may use.
    seconds: float


class Answer(NamedTuple):
    candidates: Sequence[Placed] = ()
    #: The number of a cut point, and the indices at which its quantified candidates should be assumed.
    instances: Sequence[tuple[int, Sequence[Encoded]]] = ()
    #: Whether the candidates prove the guesser's model of the program.
    is_proved: bool = False
    #: Whether that model has just the runs of the program, so that what fails on the model fails on the program too.
    is_exact: bool = False
    #: Whether more time might have given a proof.
    was_hurried: bool = False
