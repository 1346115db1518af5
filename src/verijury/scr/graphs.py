"""The dependencies of a specification and its mode machines, as graphs."""

from collections.abc import Iterator

from verijury.core.graph import Edge, Graph, Vertex
from verijury.scr.expression import CONSTANTS, reads
from verijury.scr.spec import Spec, Table
from verijury.scr.translate.writing import scr_dialect

_MODE_LIMIT = 60


def graphs(spec: Spec) -> list[Graph]:
    machines = (table for table in spec.tables if table.kind == "transitions")
    small = (table for table in machines if spec.variables[table.variable].type.size <= _MODE_LIMIT)
    return [_dependencies(spec), *(_machine(spec, table) for table in small)]


def _dependencies(spec: Spec) -> Graph:
    """A variable stands to the right of those whose new values it reads."""
    columns, edges = dict.fromkeys(spec.monitored, 0), []
    for table in spec.tables:
        fresh, own = reads(*table.expressions, states=("new",)), table.variable
        columns[own] = 1 + max((columns[index] for index in fresh), default=0)
        edges += [Edge(index, own, is_dashed=index not in fresh) for index in reads(*table.expressions) if index != own]
    vertices = [Vertex(one.name, one.role, columns[index]) for index, one in enumerate(spec.variables)]
    return Graph(f"Dependencies of {spec.name} (dashed: only the old value is read)", vertices, edges)


def _machine(spec: Spec, table: Table) -> Graph:
    variable = spec.variables[table.variable]
    places = {value: index for index, value in enumerate(variable.type.values)}
    vertices = [Vertex(spec.spelled(table.variable, v), "start" if v == variable.initial else "state") for v in places]

    def place(label: str) -> int:
        """That of a vertex that stands for several modes."""
        if (vertex := Vertex(label, "several")) not in vertices:
            vertices.append(vertex)
        return vertices.index(vertex)

    def edges() -> Iterator[Edge]:
        for row in table.rows:
            is_mode = row.value.op in CONSTANTS and row.value.value in places
            target = places[row.value.value] if is_mode else place(scr_dialect(spec).text(row.value))
            sources = [places[mode] for mode in row.modes] or [place("any mode")]
            yield from (Edge(source, target, row.text) for source in sources)

    return Graph(f"Modes of {variable.name}", vertices, list(edges()))
