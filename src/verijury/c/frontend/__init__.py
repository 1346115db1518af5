"""From preprocessed text to core C, the small language that the provers read. docs/core.md describes both."""
