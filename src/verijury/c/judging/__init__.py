"""Deciding a function for every length and every state, or finding the precondition under which that can be done."""
