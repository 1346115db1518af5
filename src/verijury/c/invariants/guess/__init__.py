"""Guessing facts, in a process of its own. Nothing here is trusted: a mistake costs time, never a verdict."""
