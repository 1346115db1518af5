"""The structure of a specification, for selection and profiles. Stored models know the features by these names."""

import math
from collections import Counter
from collections.abc import Mapping

from verijury.core.description import Constructs, Description, Outline
from verijury.scr.expression import Constant, Expr, Op, Operation, Read, Side, Sort, nodes, variables_read
from verijury.scr.spec import Role, Spec, TableKind

_COUNTED = (
    *(f"{role}.{sort}" for role in Role for sort in Sort),
    *(f"{kind}.{part}" for kind in TableKind for part in ("tables", "rows")),
    *(f"{claims}.{subject}" for claims in ("assumptions", "assertions") for subject in ("state", "step")),
    *(f"expressions.{label}" for label in (*Sort, *Side, *Op)),
)
_NONLINEAR = "expressions.nonlinear"


class ScrDescription(Description):
    kind = "scr-1"

    def __init__(self, spec: Spec) -> None:
        self._spec = spec

    def constructs(self) -> Constructs:
        spec = self._spec
        all_nodes = list(nodes(*spec.table_expressions, *spec.claim_expressions))
        counts = Counter(f"expressions.{_label(node)}" for node in all_nodes)
        counts.update(f"{variable.role}.{variable.type.sort}" for variable in spec.variables)
        for table in spec.tables:
            counts[f"{table.kind}.tables"] += 1
            counts[f"{table.kind}.rows"] += len(table.rows)
        for group, claims in (("assumptions", spec.assumptions), ("assertions", spec.assertions)):
            counts.update(f"{group}.{'step' if variables_read(claim.step) else 'state'}" for claim in claims)
        occurring = {name: count for name, count in counts.items() if count}
        nonlinear = sum(map(_is_nonlinear, all_nodes))
        return Constructs(occurring, {_NONLINEAR: nonlinear} if nonlinear else {})

    def features(self) -> Mapping[str, float]:
        spec = self._spec
        counts, special = self.constructs()
        features = {name: float(counts.get(name, 0)) for name in _COUNTED}
        bits = [math.log2(variable.type.size) for variable in spec.variables]
        for role in Role:
            features[f"bits.{role}"] = sum(bits[variable] for variable in spec.with_role(role))
        features["bits.widest"] = max(bits)
        features[_NONLINEAR] = special.get(_NONLINEAR, 0)
        return features

    def outline(self) -> Outline:
        """Each table counts as a function, and so do the claims together. An expression counts as a statement."""
        functions = [*(table.expressions for table in self._spec.tables), self._spec.claim_expressions]
        return tuple(tuple(map(_labels_in, expressions)) for expressions in functions)


def _label(node: Expr) -> str:
    match node:
        case Constant():
            return node.sort.value
        case Read():
            return node.side.value
        case Operation():
            return node.op.value


def _labels_in(expr: Expr) -> tuple[str, ...]:
    return tuple(sorted(set(map(_label, nodes(expr)))))


def _is_nonlinear(node: Expr) -> bool:
    if not isinstance(node, Operation) or node.op is not Op.MULTIPLY:
        return False
    variable_factors = [factor for factor in node.operands if variables_read(factor)]
    return len(variable_factors) > 1
