"""The structure of a specification, for selection and profiles."""

import math
from collections import Counter
from collections.abc import Mapping

from verijury.core.description import Constructs, Description, Outline
from verijury.scr.expression import COMPARISONS, CONSTANTS, Expr, nodes, reads
from verijury.scr.reading.lines import ROLES, TABLES
from verijury.scr.spec import Spec

_OPERATORS = (*CONSTANTS, "old", "new", "not", "and", "or", "=>", "<=>", *COMPARISONS, "+", "*", "neg")
_KINDS = (
    *(f"{role}.{kind}" for role in ROLES for kind in CONSTANTS),
    *(f"{kind}.{part}" for kind in TABLES for part in ("tables", "rows")),
    *(f"{kind}.{on}" for kind in ("assumptions", "assertions") for on in ("state", "step")),
    *(f"expressions.{op}" for op in _OPERATORS),
)


class ScrDescription(Description):
    kind = "scr-1"

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        claims = [claim.on_step for claim in (*spec.assumptions, *spec.assertions)]
        self._parts: list[list[Expr]] = [*(table.expressions for table in spec.tables), claims]

    def constructs(self) -> Constructs:
        spec, everything = self._spec, list(nodes(*(expr for part in self._parts for expr in part)))
        counts = Counter(f"expressions.{node.op}" for node in everything)
        counts.update(f"{variable.role}.{variable.type.kind}" for variable in spec.variables)
        for table in spec.tables:
            counts.update({f"{table.kind}.tables": 1, f"{table.kind}.rows": len(table.rows)})
        for kind, claims in (("assumptions", spec.assumptions), ("assertions", spec.assertions)):
            counts.update(f"{kind}.{'step' if reads(claim.step) else 'state'}" for claim in claims)
        products = sum(node.op == "*" and sum(bool(reads(arg)) for arg in node.args) > 1 for node in everything)
        return Constructs(dict(+counts), {"expressions.nonlinear": products} if products else {})

    def features(self) -> Mapping[str, float]:
        counts, special = self.constructs()
        bits = [(variable.role, math.log2(variable.type.size)) for variable in self._spec.variables]
        found = {kind: float(counts.get(kind, 0)) for kind in _KINDS}
        found |= {f"bits.{role}": sum(size for own, size in bits if own == role) for role in ROLES}
        nonlinear = special.get("expressions.nonlinear", 0)
        return found | {"bits.widest": max(size for _, size in bits), "expressions.nonlinear": nonlinear}

    def outline(self) -> Outline:
        return tuple(tuple(tuple(sorted({one.op for one in nodes(expr)})) for expr in part) for part in self._parts)
