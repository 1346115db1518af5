"""The dependencies of a specification and its mode machines, as graphs."""

from verijury.core.graph import Edge, Graph, Vertex
from verijury.scr.expression import Constant, Side, variables_read
from verijury.scr.spec import Spec, Table, TableKind
from verijury.scr.translate.writing import scr_dialect

#: A mode class with more modes is not drawn.
_MODE_LIMIT = 60


def graphs(spec: Spec) -> list[Graph]:
    machines = [
        _mode_machine(spec, table)
        for table in spec.tables
        if table.kind is TableKind.TRANSITIONS and spec.variables[table.variable].type.size <= _MODE_LIMIT
    ]
    return [_dependencies(spec), *machines]


def _dependencies(spec: Spec) -> Graph:
    """A variable stands to the right of those whose new values it reads."""
    columns = dict.fromkeys(spec.monitored, 0)
    edges = []
    for table in spec.tables:
        read_after_step = variables_read(*table.expressions, side=Side.NEW)
        columns[table.variable] = 1 + max((columns[source] for source in read_after_step), default=0)
        for source in variables_read(*table.expressions):
            if source != table.variable:
                edges.append(Edge(source, table.variable, is_dashed=source not in read_after_step))
    vertices = [
        Vertex(variable.name, variable.role.value, columns[index]) for index, variable in enumerate(spec.variables)
    ]
    return Graph(f"Dependencies of {spec.name} (dashed: only the old value is read)", vertices, edges)


def _mode_machine(spec: Spec, table: Table) -> Graph:
    mode_class = spec.variables[table.variable]
    vertex_of = {mode: index for index, mode in enumerate(mode_class.type.values)}
    vertices = [
        Vertex(spec.spelled(table.variable, mode), "start" if mode == mode_class.initial else "state")
        for mode in vertex_of
    ]

    def vertex_for_several(label: str) -> int:
        """The index of a vertex that stands for several modes. It is added when it is first needed."""
        vertex = Vertex(label, "several")
        if vertex not in vertices:
            vertices.append(vertex)
        return vertices.index(vertex)

    dialect = scr_dialect(spec)
    edges = []
    for row in table.rows:
        if isinstance(row.value, Constant) and row.value.value in vertex_of:
            target = vertex_of[row.value.value]
        else:
            target = vertex_for_several(dialect.text(row.value))
        sources = [vertex_of[mode] for mode in row.modes] if row.modes else [vertex_for_several("any mode")]
        edges += [Edge(source, target, row.text) for source in sources]
    return Graph(f"Modes of {mode_class.name}", vertices, edges)
