"""Putting a task to verifiers: what a language and a verifier supply, and the strategies. It knows no language."""
