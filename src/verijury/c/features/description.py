"""A C task as learning sees it."""

from bisect import bisect_right
from collections.abc import Mapping

from verijury.c import properties
from verijury.c.analysis.program import Program
from verijury.c.features.counts import count_features
from verijury.core.description import Constructs, Description, Outline
from verijury.core.lazy import lazy

#: The special constructs of a cost profile, each with the features that count it.
_SPECIAL = {
    **{f"type:{base}": f"scalar.{base}" for base in ("bool", "char", "short", "int", "long", "float", "enum")},
    **{f"type:{base}": f"aggregate.{base}" for base in ("struct", "union")},
    "type:pointer": "pointer",
    "type:array": "array",
    "type:unsigned": "unsigned",
    "special:non-linear": "expressions.non_linear",
    "special:float-arithmetic": "expressions.float_arithmetic",
    "special:pointer-arithmetic": "expressions.pointer_arithmetic",
    "special:variable-length-array": "arrays.variable_length",
    "special:nested-loop": "loops.nested",
    "special:endless-loop": "loops.endless",
    "special:recursion": "functions.recursive",
    "special:indirect-call": "calls.indirect",
    "special:allocation": "calls.allocation",
    "special:thread": "threads.created",
}


class CDescription(Description):
    kind = "c/1"

    def __init__(self, program: Program, checks: properties.Checks, data_model: str) -> None:
        self._program = program
        self._checks = checks
        self._data_model = data_model
        self.size = sum(item.end - item.start for item in program.live)

    def features(self) -> Mapping[str, float]:
        return self._features

    @lazy
    def _features(self) -> dict[str, float]:
        # Stored models of this kind know no defined-behaviour, and keep their meaning only if it is not counted.
        known = [name for name in properties.PROPERTIES if name != properties.DEFINED]
        asked = [name for name in self._checks.properties if name in known]
        features = count_features(self._program)
        features |= {f"property.{name}": int(name in asked) for name in known}
        features["property.safety"] = int(properties.TERMINATION not in asked)
        features["property.bit_vector"] = int(features["expressions.bitwise"] + features["expressions.shifts"] > 0)
        # A monitor has a state in which all is well, and one for each way to fail.
        features["property.states"] = 1 + sum(map(self._ways_to_fail, asked))
        features["property.competition_rules"] = int(self._checks.competition)
        features["property.pointer_bits"] = 32 if self._data_model == "ILP32" else 64
        return dict(sorted(features.items()))

    def _ways_to_fail(self, property_name: str) -> int:
        """Memory safety fails by an access, by a free, and perhaps by a lost block."""
        if property_name != properties.MEMORY:
            return 1
        return 3 if self._checks.tracks else 2

    def constructs(self) -> Constructs:
        from verijury.c.features.nodes import count_nodes

        def count(feature: str) -> int:
            names = (feature, f"global.{feature}", f"local.{feature}", f"parameter.{feature}")
            return int(sum(self._features.get(name, 0) for name in names))

        special = {name: count(feature) for name, feature in _SPECIAL.items()}
        return Constructs(count_nodes(self._program), {name: number for name, number in special.items() if number})

    def outline(self) -> Outline:
        from verijury.c.features.nodes import outline

        return outline(self._program)


def whole_program(text: str, error_function: str) -> Program:
    """A file without `main` is given one that names each function that is not from a header."""
    program = Program(text, error_function)
    if "main" in program.functions:
        return program
    # By the number of line markers that come before an offset.
    files = ["", *(file for file, _ in program.markers.places)]
    functions = [
        item.defined_function
        for item in program.items
        if item.defined_function and not files[bisect_right(program.markers.offsets, item.end)].endswith(".h")
    ]
    return Program(f"{text}\n;int main(void) {{ {', '.join(functions)}; }}\n", error_function)
