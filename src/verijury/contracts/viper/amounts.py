"""A guard against a fault of Silicon.

It takes the amount of a quantified permission to lie between none and write even where the condition holds of no
value. From `forall i: Int :: 0 <= i < n ==> acc(a[i].f, write / n)` it proves `n >= 0`. It is right if the amount
is `none` wherever the condition fails, which changes no meaning. Folding and unfolding multiply a predicate's amounts.
"""

import re
from collections.abc import Iterator, Sequence

from verijury.contracts.cursor import Cursor, Span, Token
from verijury.contracts.viper.quantifiers import Term, declarations, macro_arguments, read
from verijury.contracts.viper.words import Edit, edited, spelled, tokens


def _is_harmless(amount: str, is_multiplied: bool = False) -> bool:
    fraction = re.fullmatch(r"(\d{1,9})/(\d{1,9})", amount := re.sub(r"[\s()]", "", amount))
    is_part = int(fraction[1]) <= int(fraction[2]) if fraction else amount == "write"
    return amount in ("wildcard", "none") or (is_part and not is_multiplied)


def _amount_at(words: list[Token], place: int) -> str:
    """That of the `acc` at this place."""
    cursor, end = Cursor(words, place + 2), place + Cursor(words, place).after_brackets(1) - 1
    while not cursor.at(",", ")", ""):
        cursor.position += cursor.after_brackets(0)
    return "".join(word.text for word in words[cursor.position + 1 : end]) or "write"


def may_multiply(text: str) -> bool:
    """Whether it may fold or unfold more than the whole of a predicate."""
    words = tokens(text)
    predicates = {words[at + 1].text for at, word in enumerate(words) if word.text == "predicate"}
    return not all(
        _is_harmless(_amount_at(words, at)) if words[at].text == "acc" else words[at].text in predicates
        for at in range(1, len(words))
        if words[at - 1].text in ("fold", "unfold", "unfolding")
    )


def _predicates(words: list[Token]) -> list[Span]:
    return [(words[at].start, words[end].start) for at, end in declarations(words) if words[at].text == "predicate"]


def with_guarded_amounts(text: str, is_multiplied: bool) -> str:
    multiplied = _predicates(tokens(text)) if is_multiplied else []
    edits: list[Edit] = []
    done = 0
    for quantifier in read(text).quantifiers:
        if quantifier.start >= done:
            done = quantifier.body.span[1]
            edits += _guards(text, quantifier.body, (), any(start < done <= end for start, end in multiplied))
    return edited(text, edits)


def _guards(text: str, term: Term, conditions: Sequence[str], is_multiplied: bool) -> Iterator[Edit]:
    if term[:2] == ("call", "acc") and conditions and term.args:
        (start, end), test = term.args[-1].span, " && ".join(conditions)
        if len(term.args) == 1:
            yield from [(end, end, f", {test} ? write : none")] * is_multiplied
        elif not _is_harmless(spelled(text, (start, end)), is_multiplied):
            yield from ((start, start, f"{test} ? ("), (end, end, ") : none"))
    elif term.head in ("==>", "?"):
        condition = f"({spelled(text, term.args[0].span)})"
        for arm, sign in zip(term.args[1:], ("", "!"), strict=False):
            yield from _guards(text, arm, (*conditions, sign + condition), is_multiplied)
    elif term.head in ("&&", "forall", "let"):
        for arg in term.args:
            yield from _guards(text, arg, conditions, is_multiplied)


def has_unguarded_amount(text: str, imported: str = "") -> bool:
    """Whether such an amount may stand in or under a macro, in an unread quantifier, or in what is imported."""
    whole, words = read(text := f"{imported}\n{text}"), tokens(text)
    quantified = [one.body.span for one in whole.quantifiers]
    inside = quantified + whole.unread + [span for _, span in whole.definitions]
    used = {word.text for word in words if any(start <= word.start < end for start, end in inside)}
    hides = any("forall" in text[slice(*span)] for _, span in whole.definitions)
    risky = [(name, span) for name, span in whole.definitions if hides or name in used]
    spans = whole.unread + [span for _, span in risky] + macro_arguments(words, {name for name, _ in risky})
    spans += [span for span in quantified if span[0] < len(imported)]
    is_multiplied = "forall" in whole.names and may_multiply(text)
    return any(
        word.text == "acc"
        and any(start <= word.start < end for start, end in spans)
        and not _is_harmless(_amount_at(words, place), is_multiplied)
        for place, word in enumerate(words)
    )
