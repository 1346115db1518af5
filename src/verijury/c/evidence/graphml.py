"""Reading a violation witness in GraphML, as the path from its entry to a violation."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from verijury.c.evidence.witness import (
    OF_CORRECTNESS,
    OF_TERMINATION,
    Correctness,
    Metadata,
    Violation,
    Waypoint,
    WaypointType,
)
from verijury.core.errors import InputError
from verijury.files.xml_text import Element, parse_xml

_DATA_MODELS = {"32bit": "ILP32", "64bit": "LP64"}
#: The keys whose `attr.name` is not their id.
_IDS = {"isEntryNode": "entry", "isViolationNode": "violation", "isSinkNode": "sink", "originFileName": "originfile"}
_NUMBERED_ID = re.compile(r"\D{0,3}\d+")
_CONTROLS = {"condition-true": True, "condition-false": False}


class _Keys:
    """The `<key>`s of a file, which declare the data of its graph, nodes and edges."""

    def __init__(self, root: Element) -> None:
        keys = root.all("key")
        self._standard_ids = {key.attributes.get("id", ""): _standard_id(key) for key in keys}
        self._defaults = {_standard_id(key): default.text for key in keys for default in key.all("default")}

    def data_of(self, element: Element) -> dict[str, str]:
        data = dict(self._defaults)
        for datum in element.all("data"):
            key = datum.attributes.get("key", "")
            data[self._standard_ids.get(key, key)] = datum.text
        return data


def _standard_id(key: Element) -> str:
    """The format goes by a key's id. An editor of graphs may number the keys, and leave only their names."""
    given_id = key.attributes.get("id", "")
    if not _NUMBERED_ID.fullmatch(given_id):
        return given_id
    name = key.attributes.get("attr.name", "")
    return _IDS.get(name, name)


class _Edge(NamedTuple):
    source: str
    target: str
    #: It is 0 if the edge names none.
    line: int
    data: dict[str, str]


class _Automaton(NamedTuple):
    """A run that gets to one of the `sinks` has left the witness."""

    entry: str
    violations: set[str]
    sinks: set[str]
    leaving: dict[str, list[_Edge]]

    def shortest_path(self) -> list[_Edge] | None:
        """From the entry to a violation."""
        reached_by: dict[str, _Edge | None] = {self.entry: None}
        pending = deque([self.entry])
        while pending:
            node = pending.popleft()
            if node in self.violations:
                path = []
                while edge := reached_by[node]:
                    path.append(edge)
                    node = edge.source
                return path[::-1]
            if node in self.sinks:
                continue
            for edge in self.leaving[node]:
                if edge.target not in reached_by:
                    reached_by[edge.target] = edge
                    pending.append(edge.target)
        return None

    def is_the_only_way_on(self, edge: _Edge) -> bool:
        return all(other is edge or other.target in self.sinks for other in self.leaving[edge.source])

    def is_binding(self, edge: _Edge) -> bool:
        """Whether a way of the branch on the edge's line leads to a sink."""
        to_sinks = (other for other in self.leaving[edge.source] if other.target in self.sinks)
        return any(other.line == edge.line and "control" in other.data for other in to_sinks)


def read_graphml(content: bytes, file: str) -> Violation | Correctness:
    root = parse_xml(content, file)
    if root.tag != "graphml" or not root.all("graph"):
        raise InputError("expected a witness: GraphML with a <graph>", file, root.line)
    graph = root.all("graph")[0]
    keys = _Keys(root)
    header = keys.data_of(graph)
    metadata = Metadata(
        specification=header.get("specification", ""),
        data_model=_DATA_MODELS.get(header.get("architecture", "")),
        hashes=(header["programhash"],) if header.get("programhash") else (),
    )
    if header.get("witness-type") == "correctness_witness":
        return Correctness(metadata, obstacle=f"{OF_CORRECTNESS} in GraphML, and only those in YAML are checked")
    nodes = {node.attributes.get("id", ""): keys.data_of(node) for node in graph.all("node")}

    def nodes_marked(key: str) -> set[str]:
        return {name for name, data in nodes.items() if data.get(key, "").lower() == "true"}

    if nodes_marked("cyclehead"):
        return Violation(metadata, is_graph=True, obstacle=OF_TERMINATION)
    entries = nodes_marked("entry")
    if len(entries) != 1:
        raise InputError(f"the graph must have one entry node, but has {len(entries)}", file, graph.line)
    leaving = _edges_by_source(graph, keys, file)
    automaton = _Automaton(entries.pop(), nodes_marked("violation"), nodes_marked("sink"), leaving)
    path = automaton.shortest_path()
    if path is None:
        return Violation(metadata, is_graph=True, obstacle="no path in it leads from its entry to a violation")
    program_file = _program_file(path, header.get("programfile"))
    return Violation(
        metadata,
        waypoints=tuple(_waypoint(edge, automaton, program_file) for edge in path),
        is_graph=True,
        is_exhaustive=all(map(automaton.is_the_only_way_on, path)),
        names_threads=len({edge.data.get("threadId", "0") for edge in path}) > 1,
    )


def _edges_by_source(graph: Element, keys: _Keys, file: str) -> dict[str, list[_Edge]]:
    leaving: dict[str, list[_Edge]] = defaultdict(list)
    for element in graph.all("edge"):
        if not {"source", "target"} <= element.attributes.keys():
            raise InputError("an <edge> needs `source` and `target`", file, element.line)
        data = keys.data_of(element)
        line = data.get("startline") or data.get("endline") or "0"
        if not (line.isascii() and line.isdigit() and len(line) < 10):
            raise InputError("`startline` must be a whole number", file, element.line)
        edge = _Edge(element.attributes["source"], element.attributes["target"], int(line), data)
        leaving[edge.source].append(edge)
    return leaving


def _program_file(path: Sequence[_Edge], stated: str | None) -> str | None:
    """The `stated` file if an edge names it, or else the file that most edges name. A name in `<>` is no file."""
    names = (edge.data.get("originfile") for edge in path)
    counts = Counter(name for name in names if name and not name.startswith("<"))
    if stated in counts:
        return stated
    return max(counts, key=lambda name: counts[name], default=None)


def _waypoint(edge: _Edge, automaton: _Automaton, program_file: str | None) -> Waypoint:
    file = edge.data.get("originfile")
    return Waypoint(
        WaypointType.EDGE,
        file,
        edge.line,
        constraint=edge.data.get("assumption", ""),
        control=_CONTROLS.get(edge.data.get("control", "")),
        is_binding=automaton.is_binding(edge),
        result_function=edge.data.get("assumption.resultfunction", ""),
        is_foreign=bool(file) and file != program_file,
    )
