"""A program as control-flow graphs over terms, made from its core C."""
