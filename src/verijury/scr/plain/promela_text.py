"""The tokens of a preprocessed Promela model, and the variants of it that a check needs."""

import re
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from itertools import pairwise

from verijury.core.lazy import lazy
from verijury.scr.plain.promela_lexis import WORD

#: A string that is not closed ends with its line, or each quote in it would start a search to there.
_TOKEN = re.compile(rf'^#.*|"(?:[^"\\\n]++|\\.)*+"?|{WORD}|::|\S', re.MULTILINE)
_EMBEDDED_C = ("c_code", "c_expr", "c_decl", "c_state", "c_track")
#: An option of `if` or `do`, a choice of a value, and a receive. The body of an inline may have any of them.
_SIGNS_OF_CHOICE = ("::", "select", "?")


class LabelKind(StrEnum):
    """A label has a meaning to SPIN if its name starts with one of these."""

    ACCEPT = "accept"
    PROGRESS = "progress"
    END = "end"


class PromelaText:
    """Tokens are given by their indices."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith("#")]
        self._words = [token[0] for token in self._tokens]

    def _inlines(self) -> set[str]:
        return {name for keyword, name in pairwise(self._words) if keyword == "inline"}

    def _blocks(self, keyword: str) -> Iterator[range]:
        """The tokens from each such keyword up to the brace that closes its block."""
        for start, word in enumerate(self._words):
            if word == keyword and (end := self._closing_brace(start)) is not None:
                yield range(start, end)

    def _closing_brace(self, start: int) -> int | None:
        depth = 0
        for index in range(start, len(self._words)):
            if self._words[index] == "{":
                depth += 1
            elif self._words[index] == "}":
                depth -= 1
                if depth <= 0:
                    return index
        return None

    def _inside(self, keyword: str) -> set[int]:
        return {index for block in self._blocks(keyword) for index in block}

    @property
    def embeds_c(self) -> bool:
        return any(word in _EMBEDDED_C for word in self._words)

    @property
    def invisible_labels(self) -> set[LabelKind]:
        """The kinds of label for cycles that stand where SPIN passes them without a state."""
        indivisible = self._inside("atomic") | self._inside("d_step")
        labels = {self._words[index] for index in indivisible if self._words[index + 1] == ":"}
        return {kind for kind in (LabelKind.ACCEPT, LabelKind.PROGRESS) for label in labels if label.startswith(kind)}

    @lazy
    def d_steps_with_choice(self) -> list[int]:
        """The tokens `d_step` whose blocks may hold a choice."""
        signs = {*_SIGNS_OF_CHOICE, *self._inlines()}
        return [block.start for block in self._blocks("d_step") if any(self._words[index] in signs for index in block)]

    @property
    def claims_call_inlines(self) -> bool:
        inlines = self._inlines()
        return any(self._words[index] in inlines for index in self._inside("never"))

    def variant(
        self, *, atomic_for_d_step: bool = False, with_assertions: bool = True, plain_labels: Collection[str] = ()
    ) -> str:
        """The model as SPIN is to see it, with every line in its place.

        `hidden` and `local` always go, as SPIN takes them on trust. `atomic_for_d_step` applies to each `d_step` that
        may hold a choice. Unless `with_assertions`, the assertions outside claims always hold. The `plain_labels` of
        processes are renamed, so that they lose their meaning.
        """
        replacements = {}
        if atomic_for_d_step:
            replacements = dict.fromkeys(self.d_steps_with_choice, "atomic")
        in_claims = self._inside("never")
        for index, word in enumerate(self._words):
            if word in ("hidden", "local"):
                replacements[index] = ""
            elif word == "assert" and not with_assertions and index not in in_claims:
                replacements[index] = "assert 1 ||"
            # In a claim, a label is the claim's own, unless it is a process's as in `process@label`.
            elif word in plain_labels and (index not in in_claims or self._words[index - 1] == "@"):
                replacements[index] = f"plain_{word}"
        return self._with_replacements(replacements)

    def _with_replacements(self, replacements: Mapping[int, str]) -> str:
        pieces = []
        copied_up_to = 0
        for index, replacement in sorted(replacements.items()):
            token = self._tokens[index]
            pieces += [self.text[copied_up_to : token.start()], replacement]
            copied_up_to = token.end()
        return "".join([*pieces, self.text[copied_up_to:]])
