"""One adapter for each C verifier."""
