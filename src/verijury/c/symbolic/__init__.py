"""Proofs for every length: symbolic execution of the typed tree, with inductive invariants in the place of loops.

All of it but `protocol.py` runs in the front end's process. docs/internals/symbolic.md describes the method.
"""
