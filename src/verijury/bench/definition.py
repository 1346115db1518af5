"""The tasks and limits of a BenchExec benchmark definition."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from verijury.bench.formats.cells import BYTES, SECONDS, BadCell, quantity
from verijury.bench.tasks import Entry, Finder
from verijury.core.errors import InputError
from verijury.files.read import read_raw
from verijury.files.xml_text import Element, parse_xml

_SIZE_LIMIT = 10_000_000
_BLOCK_TAGS = ("tasks", "sourcefiles")


class _Limit(NamedTuple):
    option: str
    units: Mapping[str, float]
    default_unit: str


#: By BenchExec's attributes. `timelimit` comes after `hardtimelimit`, and so replaces it.
_LIMITS = {
    "hardtimelimit": _Limit("cpu_time", SECONDS, "s"),
    "timelimit": _Limit("cpu_time", SECONDS, "s"),
    "walltimelimit": _Limit("time", SECONDS, "s"),
    "memlimit": _Limit("memory", BYTES, "mb"),
    "cpuCores": _Limit("cores", {"": 1}, ""),
}


class Definition(NamedTuple):
    """`limits` are fields of `Options`."""

    entries: list[Entry]
    limits: dict[str, Any]


def read_definition(path: Path, finder: Finder) -> Definition:
    root = parse_xml(read_raw(path, _SIZE_LIMIT), str(path))
    if root.tag != "benchmark":
        hint = "; results go to `verijury report`" if root.tag == "result" else ""
        raise InputError(f"expected BenchExec's <benchmark>, not <{root.tag[:40]}>{hint}", str(path), root.line)
    limits = _limits(root, path)
    entries: list[Entry] = []
    for run_definition in root.all("rundefinition") or [Element("rundefinition", {}, 0, [], [])]:
        for child in root.children + run_definition.children:
            if child.tag in _BLOCK_TAGS:
                entries += _Block(path, child, run_definition, root, finder).entries()
    if not entries:
        raise InputError(" ".join(["it names no task that exists.", *finder.notes[:1]]), str(path), root.line)
    if root.attributes.get("tool") != "verijury.benchexec_tool" or _has_options(root):
        finder.notes.append(f"{path} gives the tasks and limits. Its tool and options are not used: --use chooses.")
    return Definition(entries, limits)


def _limits(root: Element, path: Path) -> dict[str, Any]:
    limits: dict[str, Any] = {}
    for attribute, limit in _LIMITS.items():
        text = root.attributes.get(attribute, "")
        is_unlimited = text.strip() == "-1"
        try:
            value = None if is_unlimited else quantity(text, limit.units, limit.default_unit)
        except BadCell as error:
            raise InputError(f"`{attribute}`: {error}", str(path), root.line) from None
        if value:
            limits[limit.option] = value if limit.units is SECONDS else int(value)
    return limits


def _has_options(element: Element) -> bool:
    return any(child.tag == "option" or _has_options(child) for child in element.children)


class _Block(NamedTuple):
    """A `<tasks>` element, under one run definition."""

    file: Path
    tasks: Element
    run_definition: Element
    root: Element
    finder: Finder

    def entries(self) -> Iterator[Entry]:
        for child in self.tasks.children:
            if child.tag in ("withoutfile", "append"):
                raise InputError(f"<{child.tag}> is not supported: a task is one file", str(self.file), child.line)
        property_file = self._property_file()
        excluded = set(map(os.path.abspath, self._paths("exclude", "excludesfile")))
        for task in self._paths("include", "includesfile"):
            if os.path.abspath(task) in excluded:
                continue
            if property_file is None or not property_file.text:
                yield Entry(task)
            else:
                path = self.file.parent / self._expanded(property_file, task)
                yield Entry(task, property_file=path, wanted_verdict=property_file.attributes.get("expectedverdict"))

    def _property_file(self) -> Element | None:
        """The innermost one holds."""
        for parent in (self.tasks, self.run_definition, self.root):
            if elements := parent.all("propertyfile"):
                return elements[0]
        return None

    def _paths(self, pattern_tag: str, set_tag: str) -> Iterator[Path]:
        for element in self.tasks.all(pattern_tag):
            yield from (entry.path for entry in self.finder.matching(self._expanded(element), self.file))
        for element in self.tasks.all(set_tag):
            set_files = self.finder.paths(self._expanded(element), self.file)
            if not set_files:
                self.finder.note_no_match(f"{self.file}:{element.line}", element.text)
            for set_file in set_files:
                yield from (entry.path for entry in self.finder.listed(set_file))

    def _expanded(self, element: Element, task: Path | None = None) -> str:
        """The element's text, with values for BenchExec's variables."""
        if "${" not in element.text:
            return element.text
        variables = {"benchmark_name": self.file.stem}
        variables["benchmark_path"] = variables["benchmark_path_abs"] = str(self.file.absolute().parent)
        variables["rundefinition_name"] = variables["test_name"] = self.run_definition.attributes.get("name", "")
        if task:
            for kind in ("inputfile", "taskdef"):
                variables[f"{kind}_name"] = task.name
                variables[f"{kind}_path"] = variables[f"{kind}_path_abs"] = str(task.absolute().parent)

        def value(variable: re.Match[str]) -> str:
            if variable[1] not in variables:
                raise InputError(f"the variable {variable[0]} is not supported here", str(self.file), element.line)
            return variables[variable[1]]

        return re.sub(r"\$\{(\w+)\}", value, element.text)
