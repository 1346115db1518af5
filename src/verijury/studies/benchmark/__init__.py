"""Running verifiers on a set of tasks, into a store."""
