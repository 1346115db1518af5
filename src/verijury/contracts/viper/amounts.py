"""A guard against a fault of Silicon.

It takes the amount of a quantified permission to lie between none and write even where the condition holds of no
value. From `forall i: Int :: 0 <= i < n ==> acc(a[i].f, write / n)` it proves `n >= 0`. It is right if the amount
is `none` wherever the condition fails, which changes no meaning. Folding and unfolding multiply a predicate's amounts.
"""

import re
from collections.abc import Iterator, Sequence

from verijury.contracts.cursor import Cursor, Span, Token, after_brackets
from verijury.contracts.viper.quantifiers import declarations, macro_arguments, names_after, scan
from verijury.contracts.viper.terms import Term
from verijury.contracts.viper.words import Edit, edited, insertion, spelled, tokens


def _is_harmless(amount: str, *, is_multiplied: bool = False) -> bool:
    """Whether the amount certainly lies between none and write, so that what Silicon assumes is true."""
    amount = re.sub(r"[\s()]", "", amount)
    if amount in ("wildcard", "none"):
        return True
    if is_multiplied:
        return False
    fraction = re.fullmatch(r"(\d{1,9})/(\d{1,9})", amount)
    return int(fraction[1]) <= int(fraction[2]) if fraction else amount == "write"


def _amount_at(words: list[Token], position: int) -> str:
    """That of the `acc` at this position."""
    closing_bracket = after_brackets(words, position + 1) - 1
    cursor = Cursor(words, position + 2)
    while not cursor.at(",", ")", ""):
        cursor.skip(cursor.after_brackets(0))
    return "".join(word.text for word in words[cursor.position + 1 : closing_bracket]) or "write"


def may_multiply(text: str) -> bool:
    """Whether it may fold or unfold more than the whole of a predicate."""
    words = tokens(text)
    predicates = names_after("predicate", words)
    for position in range(1, len(words)):
        if words[position - 1].text in ("fold", "unfold", "unfolding"):
            operand = words[position].text
            # Any other operand may be a macro, which may have any amount.
            is_at_most_whole = _is_harmless(_amount_at(words, position)) if operand == "acc" else operand in predicates
            if not is_at_most_whole:
                return True
    return False


def _predicates(words: list[Token]) -> list[Span]:
    return [
        Span(words[start].start, words[end].start)
        for start, end in declarations(words)
        if words[start].text == "predicate"
    ]


def with_guarded_amounts(text: str, *, multiplies_predicates: bool) -> str:
    """Each amount under a quantifier that is not harmless becomes `condition ? amount : none`."""
    multiplied = _predicates(tokens(text)) if multiplies_predicates else []
    edits: list[Edit] = []
    end_of_last = 0
    for quantifier in scan(text).universals:
        # An inner quantifier is guarded together with the outermost.
        if quantifier.start >= end_of_last:
            end_of_last = quantifier.body.span.end
            is_multiplied = any(predicate.start < end_of_last <= predicate.end for predicate in multiplied)
            edits += _guards(text, quantifier.body, (), is_multiplied)
    return edited(text, edits)


def _guards(text: str, term: Term, conditions: Sequence[str], is_multiplied: bool) -> Iterator[Edit]:
    if term.is_permission and conditions and term.args:
        condition = " && ".join(conditions)
        last = term.args[-1].span
        if len(term.args) == 1:
            # The amount is left out, so it is `write`.
            if is_multiplied:
                yield insertion(last.end, f", {condition} ? write : none")
        elif not _is_harmless(spelled(text, last), is_multiplied=is_multiplied):
            yield insertion(last.start, f"{condition} ? (")
            yield insertion(last.end, ") : none")
    elif term.head in ("==>", "?"):
        condition = f"({spelled(text, term.args[0].span)})"
        yield from _guards(text, term.args[1], (*conditions, condition), is_multiplied)
        if term.head == "?":
            yield from _guards(text, term.args[2], (*conditions, f"!{condition}"), is_multiplied)
    elif term.head in ("&&", "forall", "let"):
        for arg in term.args:
            yield from _guards(text, arg, conditions, is_multiplied)


def has_unguarded_amount(text: str, imported: str = "") -> bool:
    """Whether such an amount may stand in or under a macro, in an unread quantifier, or in what is imported."""
    text = f"{imported}\n{text}"
    found, words = scan(text), tokens(text)
    quantified = [quantifier.body.span for quantifier in found.universals]

    # A macro may come to stand under a quantifier if it is used in one or in a macro, or if any macro has one.
    places_of_use = quantified + found.unread + [macro.span for macro in found.macros]
    used = {word.text for word in words if _is_within(word, places_of_use)}
    has_macro_with_quantifier = any("forall" in macro.span.of(text) for macro in found.macros)
    risky_macros = [macro for macro in found.macros if has_macro_with_quantifier or macro.name in used]

    not_rewritten = [
        *found.unread,
        *(macro.span for macro in risky_macros),
        *macro_arguments(words, {macro.name for macro in risky_macros}),
        *(span for span in quantified if span.start < len(imported)),
    ]
    is_multiplied = "forall" in found.words and may_multiply(text)
    return any(
        not _is_harmless(_amount_at(words, position), is_multiplied=is_multiplied)
        for position, word in enumerate(words)
        if word.text == "acc" and _is_within(word, not_rewritten)
    )


def _is_within(word: Token, spans: Sequence[Span]) -> bool:
    return any(span.contains(word.start) for span in spans)
