"""Graphs as SVG, which needs no other program, and as Graphviz's DOT."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from verijury.core.graph import Graph

_FILLS = {"monitored": "#dbeafe", "mode": "#fde68a", "term": "#e5e7eb", "controlled": "#bbf7d0", "start": "#fde68a"}
_LETTER, _HEIGHT, _MARGIN, _LINE = 7.9, 28, 24, 18
#: A point is a complex number.
_Point = complex


def as_dot(graphs: Sequence[Graph]) -> bytes:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    lines = ["digraph {", "  rankdir=LR;", '  node [shape=box, style="rounded,filled"];']
    for nth, graph in enumerate(graphs):
        lines += [f"  subgraph cluster_{nth} {{", f"    label={quoted(graph.title)};"]
        for index, vertex in enumerate(graph.vertices):
            fill = quoted(_FILLS.get(vertex.kind, "white"))
            lines.append(f"    v{nth}_{index} [label={quoted(vertex.label)}, fillcolor={fill}];")
        for edge in graph.edges:
            look = f"label={quoted(edge.label)}" + ", style=dashed" * edge.is_dashed
            lines.append(f"    v{nth}_{edge.source} -> v{nth}_{edge.target} [{look}];")
        lines.append("  }")
    return "\n".join([*lines, "}", ""]).encode()


def as_svg(graphs: Sequence[Graph]) -> bytes:
    """One graph below another. An edge with a label has a number, and the list of labels follows its graph."""
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "monospace", "font-size": "13"})
    SubElement(root, "rect", width="100%", height="100%", fill="white")
    arrow = {"id": "arrow", "viewBox": "0 0 8 8", "refX": "8", "refY": "4", "markerWidth": "8", "markerHeight": "8"}
    SubElement(SubElement(root, "marker", arrow, orient="auto"), "path", d="M0,0 L8,4 L0,8 z", fill="#444")
    top = width = 0.0
    for graph in graphs:
        size = _draw(graph, SubElement(root, "g", transform=f"translate({_MARGIN},{top + _MARGIN:.0f})"))
        top, width = top + size.imag + 2 * _MARGIN, max(width, size.real + 2 * _MARGIN)
    root.attrib |= {"width": f"{width:.0f}", "height": f"{top:.0f}", "viewBox": f"0 0 {width:.0f} {top:.0f}"}
    indent(root)
    return tostring(root, encoding="unicode").encode() + b"\n"


def _text(parent: Element, at: _Point, text: str, **look: str) -> None:
    attributes = {name.replace("_", "-"): value for name, value in look.items()}
    SubElement(parent, "text", attributes, x=f"{at.real:.0f}", y=f"{at.imag + 4:.0f}").text = text


def _draw(graph: Graph, group: Element) -> _Point:
    """Its size."""
    widths = [len(vertex.label) * _LETTER + 18 for vertex in graph.vertices]
    is_ring = graph.vertices[0].column is None
    centres = [at + 60j for at in (_in_a_ring(widths) if is_ring else _in_columns(graph, widths))]
    _text(group, 0, graph.title, font_weight="bold")
    numbers = {label: nth for nth, label in enumerate(dict.fromkeys(e.label for e in graph.edges if e.label), 1)}
    joined: dict[tuple[int, int, bool], list[str]] = defaultdict(list)
    for edge in graph.edges:
        joined[edge.source, edge.target, edge.is_dashed] += [str(numbers[edge.label])] if edge.label else []
    marks = []
    for (source, target, is_dashed), labels in joined.items():
        curve = _curve(centres[source], centres[target], widths[source], widths[target], is_ring)
        path = "M{} C{} {} {}".format(*(f"{at.real:.0f},{at.imag:.0f}" for at in curve))
        look = {"marker-end": "url(#arrow)"} | ({"stroke-dasharray": "5 4"} if is_dashed else {})
        SubElement(group, "path", look, d=path, fill="none", stroke="#666")
        marks += [((curve[0] + 3 * curve[1] + 3 * curve[2] + curve[3]) / 8, ",".join(labels))] * bool(labels)
    for vertex, at, width in zip(graph.vertices, centres, widths, strict=True):
        box = {"x": at.real - width / 2, "y": at.imag - _HEIGHT / 2, "width": width, "height": _HEIGHT, "rx": 8}
        look = {"fill": _FILLS.get(vertex.kind, "white"), "stroke": "#aaa" if vertex.kind == "several" else "#222"}
        shape = SubElement(group, "rect", {name: f"{value:.0f}" for name, value in box.items()} | look)
        SubElement(shape, "title").text = vertex.kind
        _text(group, at, vertex.label, text_anchor="middle")
    for at, mark in marks:
        halo = {"stroke": "white", "stroke_width": "5", "paint_order": "stroke"}
        _text(group, at, mark, text_anchor="middle", fill="#b91c1c", **halo)
    bottom, legend = max(at.imag for at in centres) + 2 * _HEIGHT, [f"{n}: {text}" for text, n in numbers.items()]
    for nth, line in enumerate(legend):
        _text(group, (bottom + nth * _LINE) * 1j, line)
    rights = [at.real + width / 2 + 40 for at, width in zip(centres, widths, strict=True)]
    return complex(max(*rights, *(len(one) * _LETTER for one in (graph.title, *legend))), bottom + len(legend) * _LINE)


def _in_a_ring(widths: list[float]) -> list[_Point]:
    radius = max(70, 26 * len(widths))
    across = max(1.5 * radius, max(widths) * len(widths) / 5)
    angles = (2 * math.pi * nth / len(widths) for nth in range(len(widths)))
    return [complex(max(widths) / 2 + across * (1 - math.cos(a)), radius * (1 - math.sin(a))) for a in angles]


def _in_columns(graph: Graph, widths: list[float]) -> list[_Point]:
    """Each vertex is about as high as those that it reads."""
    columns: dict[int, list[int]] = defaultdict(list)
    sources: dict[int, list[int]] = defaultdict(list)
    for index, vertex in enumerate(graph.vertices):
        columns[vertex.column or 0].append(index)
    for edge in graph.edges:
        sources[edge.target].append(edge.source)
    centres: dict[int, _Point] = {}
    left, height = 0.0, max(map(len, columns.values())) * 2 * _HEIGHT
    for _, own in sorted(columns.items()):
        own.sort(key=lambda index: fmean([centres[one].imag for one in sources[index] if one in centres] or [0]))
        width = max(widths[index] for index in own)
        for nth, index in enumerate(own):
            centres[index] = complex(left + width / 2, (nth + 0.5) * height / len(own) - _HEIGHT)
        left += width + 130
    return [centres[index] for index in range(len(widths))]


def _curve(start: _Point, end: _Point, width: float, end_width: float, is_ring: bool) -> list[_Point]:
    """A Bézier curve between the borders of two boxes. The edges there and back bend apart."""
    if start == end:
        top = start - _HEIGHT / 2 * 1j
        return [top - 12, top - 30 - 36j, top + 30 - 36j, top + 12]
    if not is_ring and end.real > start.real:
        start, end = start + width / 2, end - end_width / 2
        return [start, start + 70, end - 70, end]
    middle = (start + end) / 2 + (end - start) / abs(end - start) * -36j
    start, end = _border(start, middle, width), _border(end, middle, end_width)
    return [start, (start + 2 * middle) / 3, (end + 2 * middle) / 3, end]


def _border(centre: _Point, towards: _Point, width: float) -> _Point:
    way = towards - centre
    return centre + way / max(abs(way.real) / (width / 2), abs(way.imag) / (_HEIGHT / 2))
