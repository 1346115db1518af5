"""Checks on a verifier's answer. Each names a way in which a program can escape a prover."""
