"""Writing the `main` that calls a function, and judging what the verifiers say of it."""
