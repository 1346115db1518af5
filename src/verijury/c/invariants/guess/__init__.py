"""Guessing candidate invariants, in a process of its own. It is not trusted: a mistake can only cost a proof.

1. `model.py` runs the cut program symbolically, which gives one formula for Z3.
2. `partitioning.py` splits the states at each cut point into regions, by the conditions that `mining.py` finds.
3. `regions.py` states the strongest candidates that fit the sampled states, in the shapes of `templates.py`.
4. `induction.py` adds each state that breaks a candidate in the model to the samples, until the rest are inductive.
5. `spelling.py` turns the candidates into C.

`guesser.py` repeats steps 2 to 4 with more effort. `horn.py` and `polynomials.py` are further sources of candidates.
"""
