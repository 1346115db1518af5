"""The tokens of plain Promela."""

from verijury.scr.plain.promela_lexis import plain_tokens


def test_a_long_string_of_promela_is_cut():
    assert plain_tokens(f'printf("{"a" * 2_000_000}")') == f'printf("{"a" * 200}")'
