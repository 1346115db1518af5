"""Lazy attributes."""

import threading
from concurrent.futures import ThreadPoolExecutor

from verijury.core.lazy import lazy


def test_a_lazy_attribute_does_not_wait_for_that_of_another_instance():
    class Meeting:
        both = threading.Barrier(2, timeout=30)

        @lazy
        def place(self):
            return self.both.wait()

    meetings = [Meeting(), Meeting()]
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda meeting: meeting.place, meetings))
    assert sorted(places) == [0, 1]
    assert [meeting.place for meeting in meetings] == places
