"""Guessing candidate invariants, in a process of its own. It is not trusted: a mistake can only cost a proof."""
