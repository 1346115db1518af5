"""The front end for PVL: passes from its text to Viper. `front_end.py` has their order.

A new construct needs a class in `tree.py`, and a case in the parser, in the checker and in `terms.py` or `emit.py`.
A construct that can be said with the existing nodes needs only the first two cases.
The other passes go through a new expression unaided, so see whether the questions in `queries.py` apply to it.
"""
