"""The verifier `invariants`: candidate invariants are guessed, and provers check a program whose loops are cut at them.

1. `loading.py` reads core C into the control-flow graphs of `flow/`, whose expressions are the terms of `terms/`.
2. `plan.py` puts a *cut point* at each loop and each recursion, and finds what must be havocked there.
3. `guessing.py` proposes *candidates* for the invariant at each cut point. Guessing is not trusted.
4. `transform.py` writes the *cut program*, which checks the candidates and the property by induction.
5. `race.py` gives the cut program to provers, and `houdini.py` drops the candidates that fail until the rest hold.

`inference.py` puts these steps together.
"""
