"""The tokens of a preprocessed Promela model, and the variants of it that a check needs."""

import re
from collections.abc import Collection, Iterator

from verijury.core.lazy import lazy
from verijury.scr.plain.promela_lexis import WORD

#: A string that is not closed ends with its line, or each quote in it would start a search to there.
_TOKEN = re.compile(rf'^#.*|"(?:[^"\\\n]++|\\.)*+"?|{WORD}|::|\S', re.MULTILINE)
_EMBEDDED = ("c_code", "c_expr", "c_decl", "c_state", "c_track")


class PromelaText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith("#")]
        self._words = [token[0] for token in self._tokens]

    def _named(self, *keywords: str) -> set[str]:
        return {name for word, name in zip(self._words, self._words[1:], strict=False) if word in keywords}

    def _blocks(self, keyword: str) -> Iterator[range]:
        """From each such keyword to the brace that closes its block."""
        for start in (index for index, word in enumerate(self._words) if word == keyword):
            depth = 0
            for end in range(start, len(self._words)):
                depth += {"{": 1, "}": -1}.get(self._words[end], 0)
                if self._words[end] == "}" and depth <= 0:
                    yield range(start, end)
                    break

    @property
    def embeds_c(self) -> bool:
        return any(word in _EMBEDDED for word in self._words)

    @property
    def invisible_labels(self) -> set[str]:
        """The kinds of label that stand where SPIN passes them without a state."""
        inside = (index for word in ("atomic", "d_step") for block in self._blocks(word) for index in block)
        labels = (self._words[index] for index in inside if self._words[index + 1] == ":")
        return {kind for label in labels for kind in ("accept", "progress") if label.startswith(kind)}

    @lazy
    def choosing_d_steps(self) -> list[int]:
        """The tokens `d_step` whose blocks may hold a choice."""
        signs = {"::", "select", "?", *self._named("inline")}
        return [block.start for block in self._blocks("d_step") if any(self._words[index] in signs for index in block)]

    @property
    def claims_call_inlines(self) -> bool:
        inlines = self._named("inline")
        return any(self._words[index] in inlines for block in self._blocks("never") for index in block)

    def variant(self, *, choosing: bool = False, asserting: bool = True, unlabelled: Collection[str] = ()) -> str:
        """`hidden` and `local` always go, as SPIN takes them on trust. Lines stay where they are.

        `choosing` makes a `d_step` with a choice `atomic`. Outside claims, assertions hold unless `asserting`, and
        the labels `unlabelled` lose their meaning.
        """
        in_claims = {index for block in self._blocks("never") for index in block}
        changes = dict.fromkeys(self.choosing_d_steps if choosing else (), "atomic")
        for index, word in enumerate(self._words):
            if word in ("hidden", "local"):
                changes[index] = ""
            elif word == "assert" and not asserting and index not in in_claims:
                changes[index] = "assert 1 ||"
            elif word in unlabelled and (index not in in_claims or self._words[index - 1] == "@"):
                changes[index] = f"plain_{word}"
        pieces, done = [], 0
        for index in sorted(changes):
            pieces += [self.text[done : self._tokens[index].start()], changes[index]]
            done = self._tokens[index].end()
        return "".join([*pieces, self.text[done:]])
