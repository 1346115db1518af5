"""The queries of the guards, by topic. Each docstring says which prover gets what wrong. `guards.py` is their table."""
