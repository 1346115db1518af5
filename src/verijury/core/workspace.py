"""What the actors of one run have in common."""

import copy
from contextlib import ExitStack
from pathlib import Path

from verijury.core.options import BaseOptions
from verijury.core.sharing import Sharing


class Workspace(Sharing):
    """`scratch` is a folder that lasts as long as the run, and `cleanup` is closed when the run ends."""

    def __init__(self, options: BaseOptions, scratch: Path, cleanup: ExitStack) -> None:
        super().__init__()
        self.options = options
        self.scratch = scratch
        self.cleanup = cleanup
        #: The traceback of each internal fault that the run has survived.
        self.faults: list[str] = []

    def under(self, options: BaseOptions) -> "Workspace":
        """The same shared values and folder, with other options."""
        view = copy.copy(self)
        view.options = options
        return view
