"""A guard against a fault of Silicon.

It takes the amount of a quantified permission to lie between none and write even where the condition holds of no
value. From `forall i: Int :: 0 <= i < n ==> acc(a[i].f, write / n)` it proves `n >= 0`. It is right if the amount
is `none` wherever the condition fails, which changes no meaning.
"""

import re
from collections.abc import Iterator, Sequence

from verijury.contracts.cursor import Cursor
from verijury.contracts.viper.quantifiers import Term, read
from verijury.contracts.viper.words import KEYWORDS, Edit, edited, spelled, tokens


def _is_harmless(amount: str) -> bool:
    fraction = re.fullmatch(r"(\d{1,9})/(\d{1,9})", amount := re.sub(r"[\s()]", "", amount))
    return int(fraction[1]) <= int(fraction[2]) if fraction else amount in ("write", "wildcard", "none")


def with_guarded_amounts(text: str) -> str:
    edits: list[Edit] = []
    done = 0
    for quantifier in read(text).quantifiers:
        if quantifier.start >= done:
            done = quantifier.body.span[1]
            edits += _guards(text, quantifier.body, ())
    return edited(text, edits)


def _guards(text: str, term: Term, conditions: Sequence[str]) -> Iterator[Edit]:
    if term[:2] == ("call", "acc"):
        if conditions and len(term.args) == 2 and not _is_harmless(spelled(text, term.args[1].span)):
            start, end = term.args[1].span
            yield from ((start, start, f"{' && '.join(conditions)} ? ("), (end, end, ") : none"))
    elif term.head in ("==>", "?"):
        condition = f"({spelled(text, term.args[0].span)})"
        for arm, sign in zip(term.args[1:], ("", "!"), strict=False):
            yield from _guards(text, arm, (*conditions, sign + condition))
    elif term.head in ("&&", "forall", "let"):
        for arg in term.args:
            yield from _guards(text, arg, conditions)


def has_unguarded_amount(text: str, is_rewritten: bool = True) -> bool:
    """Whether such an amount may stand where it cannot be guarded: in or under a macro, or in an unread quantifier."""
    whole, words = read(text), tokens(text)
    inside = [one.body.span for one in whole.quantifiers] + whole.unread + [span for _, span in whole.definitions]
    used = {word.text for word in words if any(start <= word.start < end for start, end in inside)}
    risky = [(name, span) for name, span in whole.definitions if name in used or "forall" in text[slice(*span)]]
    spans, names = whole.unread + [span for _, span in risky], {name for name, _ in risky}
    for place, word in enumerate(words[:-1]):
        # Only a macro takes a permission as its argument.
        is_imported = whole.has_imports and word.kind == "name" and word.text not in KEYWORDS | whole.macros
        if words[place + 1].text == "(" and (word.text in names or is_imported):
            spans.append((word.end, words[place + Cursor(words, place).after_brackets(1) - 1].end))
    for place, word in enumerate(words):
        if word.text == "acc" and (not is_rewritten or any(start <= word.start < end for start, end in spans)):
            cursor = Cursor(words, place + 2)
            while not cursor.at(",", ")", ""):
                cursor.place += cursor.after_brackets(0)
            end = words[place + Cursor(words, place).after_brackets(1) - 1].start
            if cursor.at(",") and not _is_harmless(text[cursor.peek().end : end]):
                return True
    return False
