"""What the C that SPIN has generated says of a model. Checks on it hold however the model was spelt."""

import re
from pathlib import Path

from verijury.core.verdict import Reason, Undecided

#: The table with a row for each `c_code`, `c_decl` and `c_expr`, when it has only its end mark.
_NO_FRAGMENTS = re.compile(r'^\} code_lookup\[\] = \{\s*\{ \(char \*\) 0, "" \}\s*\};', re.MULTILINE)
#: SPIN defines this macro for a `c_state` or a `c_track`.
_NO_STATE_IN_C = re.compile(r"^#undef C_States$", re.MULTILINE)
#: For each process, SPIN defines a macro whose name is the process's with a P before it.
_PROCESS_MACRO = re.compile(r"^#define (P\w+)\s+\(\(P\d+ \*\)_?this\)", re.MULTILINE)
_CONDITION = re.compile(r"^\s*#\s*(?:if|elif).*", re.MULTILINE)
#: `N_CLAIM` in the table `Btypes`, which has the kind of each process.
_CLAIM = "1"


def embedded_c() -> Undecided:
    return Undecided(Reason.UNSUPPORTED, "the model has embedded C, which is not run", "rewrite that in Promela")


class PanSource:
    def __init__(self, folder: Path) -> None:
        self._code = (folder / "pan.c").read_text(errors="replace")
        self._header = (folder / "pan.h").read_text(errors="replace")

    @property
    def has_hidden_variables(self) -> bool:
        """A variable outside the state vector is a global of C, under the name that it has in the model."""
        return "/* hidden variable: */" in self._header

    @property
    def claim_names(self) -> list[str]:
        """SPIN's names for the `ltl` and `never` claims."""
        names = re.findall(r'"(.*)",', self._initializer("char *procname[]"))
        kinds = re.findall(r"(?m)^ +(\d)", self._initializer("int Btypes[]"))
        return [name for name, kind in zip(names, kinds, strict=True) if kind == _CLAIM]

    def _initializer(self, array: str) -> str:
        return self._code.partition(array + " = {")[2].partition("};")[0]

    def check(self) -> None:
        """Raises `Undecided` if the model adds C to the verifier, or changes how that is compiled."""
        # Both tests ask for a sign that there is no C, so that a SPIN which writes these parts otherwise is refused.
        has_no_fragments = self._code.count("code_lookup[] =") == 1 and _NO_FRAGMENTS.search(self._code)
        has_no_state_in_c = "#define C_States" not in self._code and _NO_STATE_IN_C.search(self._code)
        if not has_no_fragments or not has_no_state_in_c:
            raise embedded_c()
        options = set(re.findall(r"\w+", " ".join(_CONDITION.findall(self._code + self._header))))
        for macro in _PROCESS_MACRO.findall(self._header):
            if macro in options:
                detail = f"SPIN would take the name of the process {macro[1:]} for its option -D{macro}"
                raise Undecided(Reason.UNSUPPORTED, detail, "rename the process")
