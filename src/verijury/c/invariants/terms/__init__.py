"""The language of invariants: typed terms as a person would write them, without implicit conversions."""
