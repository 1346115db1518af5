"""Reading a violation witness in GraphML, as the path from its entry to a violation."""

import re
from collections import Counter, defaultdict, deque
from typing import NamedTuple

from verijury.c.evidence.witness import OF_CORRECTNESS, OF_TERMINATION, Violation, Waypoint
from verijury.core.errors import InputError
from verijury.files.xml_text import Element, parse_xml

_MODELS = {"32bit": "ILP32", "64bit": "LP64"}
_NAMES = {"isEntryNode": "entry", "isViolationNode": "violation", "isSinkNode": "sink", "originFileName": "originfile"}
_CONTROLS = {"condition-true": True, "condition-false": False}


class _Edge(NamedTuple):
    source: str
    target: str
    data: dict[str, str]


def read_graphml(content: bytes, file: str) -> Violation:
    root = parse_xml(content, file)
    if root.tag != "graphml" or not root.all("graph"):
        raise InputError("expected a witness: GraphML with a <graph>", file, root.line)
    graph = root.all("graph")[0]
    names = {key.attributes.get("id", ""): _meaning(key) for key in root.all("key")}
    defaults = {_meaning(key): value.text for key in root.all("key") for value in key.all("default")}

    def data(element: Element) -> dict[str, str]:
        entries = ((entry.attributes.get("key", ""), entry.text) for entry in element.all("data"))
        return defaults | {names.get(key, key): text for key, text in entries}

    about = data(graph)
    witness = Violation(
        is_graph=True,
        specification=about.get("specification", ""),
        data_model=_MODELS.get(about.get("architecture", "")),
        hashes=(about["programhash"],) if about.get("programhash") else (),
    )
    nodes = {node.attributes.get("id", ""): data(node) for node in graph.all("node")}
    entries, violations, sinks, cycles = (
        {name for name, node in nodes.items() if node.get(key, "").lower() == "true"}
        for key in ("entry", "violation", "sink", "cyclehead")
    )
    if about.get("witness-type") == "correctness_witness":
        return witness._replace(
            obstacle=f"{OF_CORRECTNESS} in GraphML, and only those in YAML are checked", is_of_correctness=True
        )
    if cycles:
        return witness._replace(obstacle=OF_TERMINATION)
    if len(entries) != 1:
        raise InputError(f"the graph must have one entry node, but has {len(entries)}", file, graph.line)
    leaving: dict[str, list[_Edge]] = defaultdict(list)
    for element in graph.all("edge"):
        if not {"source", "target"} <= element.attributes.keys():
            raise InputError("an <edge> needs `source` and `target`", file, element.line)
        edge = _Edge(element.attributes["source"], element.attributes["target"], data(element))
        line = edge.data.get("startline") or edge.data.get("endline") or "0"
        if not (line.isascii() and line.isdigit() and len(line) < 10):
            raise InputError("`startline` must be a whole number", file, element.line)
        leaving[edge.source].append(edge._replace(data=edge.data | {"startline": line}))
    path = _shortest_path(entries.pop(), violations, sinks, leaving)
    if path is None:
        return witness._replace(obstacle="no path in it leads from its entry to a violation")
    waypoints = [_waypoint(edge, [e for e in leaving[edge.source] if e.target in sinks]) for edge in path]
    files = Counter(one.file for one in waypoints if one.file and one.file[0] != "<")
    own = about["programfile"] if about.get("programfile") in files else max(files, key=files.__getitem__, default=None)
    waypoints = [one._replace(foreign=one.file not in (own, None, "")) for one in waypoints]
    return witness._replace(
        waypoints=tuple(waypoints),
        whole=all(other is edge or other.target in sinks for edge in path for other in leaving[edge.source]),
        names_threads=len({edge.data.get("threadId", "0") for edge in path}) > 1,
    )


def _meaning(key: Element) -> str:
    """The format goes by a key's id. An editor of graphs may number the keys, and leave only their names."""
    known, name = key.attributes.get("id", ""), key.attributes.get("attr.name", "")
    return _NAMES.get(name, name) if re.fullmatch(r"\D{0,3}\d+", known) else known


def _shortest_path(entry: str, ends: set[str], sinks: set[str], leaving: dict[str, list[_Edge]]) -> list[_Edge] | None:
    reached: dict[str, _Edge | None] = {entry: None}
    pending = deque([entry])
    while pending:
        node = pending.popleft()
        if node in ends:
            path = []
            while edge := reached[node]:
                path.append(edge)
                node = edge.source
            return path[::-1]
        for edge in leaving[node] if node not in sinks else ():
            if edge.target not in reached:
                reached[edge.target] = edge
                pending.append(edge.target)
    return None


def _waypoint(edge: _Edge, to_sinks: list[_Edge]) -> Waypoint:
    line = edge.data["startline"]
    return Waypoint(
        "edge",
        edge.data.get("originfile"),
        int(line),
        constraint=edge.data.get("assumption", ""),
        control=_CONTROLS.get(edge.data.get("control", "")),
        binding=any(other.data["startline"] == line and "control" in other.data for other in to_sinks),
        function=edge.data.get("assumption.resultfunction", ""),
    )
