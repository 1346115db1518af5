"""One adapter for each C verifier. Start with `prover.py`, which says what becomes of a tool's answer."""
