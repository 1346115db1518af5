"""A program as graphs of steps over terms, made from its core C."""
