"""Trained models. They use the standard library alone, as a verification waits for them."""
