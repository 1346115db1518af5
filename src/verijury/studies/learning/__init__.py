"""The use cases that learn from runs, and those that use what was learned."""
