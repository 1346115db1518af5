"""Graphs as SVG, which needs no other program, and as Graphviz's DOT."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from verijury.core.graph import Edge, Graph, Vertex
from verijury.report.layout import BOX_HEIGHT, LETTER_WIDTH, Box, Curve, Point, arrow, boxes_of, is_ring

_FILLS = {"monitored": "#dbeafe", "mode": "#fde68a", "term": "#e5e7eb", "controlled": "#bbf7d0", "start": "#fde68a"}
_MARGIN = 24
_LINE_HEIGHT = 18
#: Room to the right of the boxes, for the arrows that bend out there.
_ROOM_FOR_BENDS = 40
#: SVG places a text by its baseline, which lies so far below its middle.
_BASELINE = 4
_CENTRED = {"text-anchor": "middle"}
#: A white outline keeps the numbers legible on top of an arrow.
_EDGE_NUMBERS = _CENTRED | {"fill": "#b91c1c", "stroke": "white", "stroke-width": "5", "paint-order": "stroke"}


def as_dot(graphs: Sequence[Graph]) -> bytes:
    lines = ["digraph {", "  rankdir=LR;", '  node [shape=box, style="rounded,filled"];']
    for number, graph in enumerate(graphs):
        lines += [f"  subgraph cluster_{number} {{", f"    label={_quoted(graph.title)};"]
        for index, vertex in enumerate(graph.vertices):
            lines.append(f"    v{number}_{index} [label={_quoted(vertex.label)}, fillcolor={_quoted(_fill(vertex))}];")
        for edge in graph.edges:
            style = ", style=dashed" if edge.is_dashed else ""
            ends = f"v{number}_{edge.source} -> v{number}_{edge.target}"
            lines.append(f"    {ends} [label={_quoted(edge.label)}{style}];")
        lines.append("  }")
    return "\n".join([*lines, "}", ""]).encode()


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _fill(vertex: Vertex) -> str:
    return _FILLS.get(vertex.kind, "white")


def as_svg(graphs: Sequence[Graph]) -> bytes:
    """One graph below another. An edge with a label has a number, and the list of labels follows its graph."""
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "monospace", "font-size": "13"})
    SubElement(root, "rect", width="100%", height="100%", fill="white")
    head = {"id": "arrow", "viewBox": "0 0 8 8", "refX": "8", "refY": "4", "markerWidth": "8", "markerHeight": "8"}
    marker = SubElement(root, "marker", head, orient="auto")
    SubElement(marker, "path", d="M0,0 L8,4 L0,8 z", fill="#444")
    width = height = 0.0
    for graph in graphs:
        group = SubElement(root, "g", transform=f"translate({_MARGIN},{height + _MARGIN:.0f})")
        corner = _draw_graph(group, graph)
        width = max(width, corner.real + 2 * _MARGIN)
        height = height + corner.imag + 2 * _MARGIN
    root.attrib |= {"width": f"{width:.0f}", "height": f"{height:.0f}", "viewBox": f"0 0 {width:.0f} {height:.0f}"}
    indent(root)
    return tostring(root, encoding="unicode").encode() + b"\n"


def _draw_graph(group: Element, graph: Graph) -> Point:
    """Gives the lower right corner of the drawing. What is drawn later lies on top."""
    boxes = boxes_of(graph)
    labels = dict.fromkeys(edge.label for edge in graph.edges if edge.label)
    number_of = {label: str(number) for number, label in enumerate(labels, 1)}
    _draw_text(group, 0, graph.title, {"font-weight": "bold"})
    captions = []
    for edge, numbers in _merged_edges(graph, number_of).items():
        curve = arrow(boxes[edge.source], boxes[edge.target], in_columns=not is_ring(graph))
        _draw_arrow(group, curve, is_dashed=edge.is_dashed)
        if numbers:
            captions.append((curve.middle, ",".join(numbers)))
    for vertex, box in zip(graph.vertices, boxes, strict=True):
        _draw_vertex(group, vertex, box)
    for point, caption in captions:
        _draw_text(group, point, caption, _EDGE_NUMBERS)
    legend = [f"{number}: {label}" for label, number in number_of.items()]
    legend_top = max(box.centre.imag for box in boxes) + 2 * BOX_HEIGHT
    for index, line in enumerate(legend):
        _draw_text(group, complex(0, legend_top + index * _LINE_HEIGHT), line, {})
    right_of_boxes = max(box.centre.real + box.width / 2 for box in boxes) + _ROOM_FOR_BENDS
    right_of_texts = max(map(len, [graph.title, *legend])) * LETTER_WIDTH
    return complex(max(right_of_boxes, right_of_texts), legend_top + len(legend) * _LINE_HEIGHT)


def _merged_edges(graph: Graph, number_of: Mapping[str, str]) -> dict[Edge, list[str]]:
    """Edges that differ only in their labels are drawn as one, with the numbers of all those labels."""
    merged: dict[Edge, list[str]] = {}
    for edge in graph.edges:
        numbers = merged.setdefault(edge._replace(label=""), [])
        if edge.label:
            numbers.append(number_of[edge.label])
    return merged


def _draw_arrow(group: Element, curve: Curve, *, is_dashed: bool) -> None:
    start, *others = (f"{point.real:.0f},{point.imag:.0f}" for point in curve)
    style = {"marker-end": "url(#arrow)"}
    if is_dashed:
        style["stroke-dasharray"] = "5 4"
    SubElement(group, "path", style, d=f"M{start} C{' '.join(others)}", fill="none", stroke="#666")


def _draw_vertex(group: Element, vertex: Vertex, box: Box) -> None:
    attributes = {
        "x": f"{box.centre.real - box.width / 2:.0f}",
        "y": f"{box.centre.imag - BOX_HEIGHT / 2:.0f}",
        "width": f"{box.width:.0f}",
        "height": str(BOX_HEIGHT),
        "rx": "8",
        "fill": _fill(vertex),
        "stroke": "#aaa" if vertex.kind == "several" else "#222",
    }
    rectangle = SubElement(group, "rect", attributes)
    # A viewer shows the title as a tooltip.
    SubElement(rectangle, "title").text = vertex.kind
    _draw_text(group, box.centre, vertex.label, _CENTRED)


def _draw_text(group: Element, point: Point, text: str, style: dict[str, str]) -> None:
    SubElement(group, "text", style, x=f"{point.real:.0f}", y=f"{point.imag + _BASELINE:.0f}").text = text
