"""The use cases, and the only package that knows every language."""
