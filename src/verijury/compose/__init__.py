"""Operators that compose actors, and the strategies built from them."""
