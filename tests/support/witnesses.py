"""Violation witnesses for `program.c`, in YAML and in GraphML."""

from xml.sax.saxutils import escape

import yaml

import verijury as vj


def point(kind, line, value=None, action="follow", column=None):
    """A waypoint."""
    location = {"file_name": "program.c", "line": line} | ({"column": column} if column else {})
    return {
        "waypoint": {"type": kind, "action": action, "location": location}
        | ({"constraint": {"value": value}} if value else {})
    }


def result(line, value):
    """The waypoint at which the call on this line returns the value."""
    return point("function_return", line, f"\\result == {value}")


def sequence(*segments, target=13):
    """A witness in YAML. A segment is a waypoint or a list of them, and `target` is the line of the failure."""
    content = [
        {"segment": segment if isinstance(segment, list) else [segment]}
        for segment in (*segments, point("target", target))
    ]
    return vj.Witness(
        content=yaml.safe_dump(
            [{"entry_type": "violation_sequence", "metadata": {"format_version": "2.0"}, "content": content}]
        )
    )


def graph(*edges, about=""):
    """A witness in GraphML: one path, with the data of each edge. `about` is the data of the graph."""

    def data(pairs):
        return "".join(f'<data key="{key}">{escape(str(value))}</data>' for key, value in pairs.items())

    path = "".join(f'<edge source="{i}" target="{i + 1}">{data(edge)}</edge>' for i, edge in enumerate(edges))
    nodes = f'<node id="0">{data({"entry": "true"})}</node><node id="{len(edges)}">{data({"violation": "true"})}</node>'
    return vj.Witness(
        content=f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>{about}{nodes}{path}</graph></graphml>'
    )


def read(line, value):
    """The edge at which the input on this line has the value."""
    return {
        "startline": line,
        "assumption": f"\\result == {value};",
        "assumption.resultfunction": "__VERIFIER_nondet_int",
    }
