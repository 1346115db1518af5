"""A program with resolved names, types and control flow. What is not understood is refused, never guessed."""
