"""Facts about a preprocessed C program. No I/O."""
