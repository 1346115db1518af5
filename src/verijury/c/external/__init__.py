"""External tools as provers of C. They read the original text, so they face more guards than the built-in ones."""
