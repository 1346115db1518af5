"""A tool that BenchExec has a tool-info module for, as an external tool."""

from verijury.core.actor import Context
from verijury.core.events import Observer
from verijury.core.options import BaseOptions
from verijury.core.verdict import Undecided
from verijury.jury.external import Job, Outsider, Reply
from verijury.tools.packaged.install import fetch_on_demand
from verijury.tools.packaged.invoke import Invocation, invoke
from verijury.tools.packaged.tool import PackagedTool


class Competitor(Outsider):
    def __init__(self, packaged: PackagedTool) -> None:
        self.name = packaged.name
        self.packaged = packaged
        self.origin = (packaged.module,)

    def absence(self) -> Undecided | None:
        return self.packaged.absence()

    def versions(self) -> list[str]:
        return [] if self.absence() else [f"{self.name} {self.packaged.version}".strip()]

    def prepare(self, options: BaseOptions, observer: Observer) -> None:
        fetch_on_demand(self.packaged, options, observer)

    def ask(self, job: Job, context: Context) -> Reply:
        ended = invoke(self.packaged, Invocation(job.folder, job.program, job.property, job.data_model), context)
        holds = ended.holds(job.property_name)
        return Reply(holds, ended.witness())
