"""Making the inputs of a harness's failure simpler, so that the values which are left are those that matter."""

from collections import Counter

from verijury.c.native.build import Binary
from verijury.c.native.execute import Report, run_inputs
from verijury.c.task import CTask
from verijury.core.actor import Context

#: Each try is a native run.
_MOST_TRIES = 8
#: In seconds. With less time left, the failure is shown as it was found.
_TIME_NEEDED = 1.0


def shrunk(task: CTask, binary: Binary, report: Report, context: Context) -> Report:
    """The inputs of one site after another become 0, as long as the run fails in the same way.

    The site with the most inputs is tried first, as that of a buffer clutters the most.
    """
    counts = Counter(read.site for read in report.inputs if read.bits)
    for site, _ in counts.most_common(_MOST_TRIES):
        if context.budget.left < _TIME_NEEDED:
            break
        inputs = [read._replace(bits=0) if read.site == site else read for read in report.inputs]
        other = run_inputs(task, binary, inputs, context)
        if other.has_failed and other.faithful and (other.note, other.frames[:2]) == (report.note, report.frames[:2]):
            report = other
    return report
