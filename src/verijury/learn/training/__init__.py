"""From measured runs to the content of a model."""
