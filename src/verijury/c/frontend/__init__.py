"""From preprocessed text to core C, the small language that the provers read. See docs/internals/core.md."""
