"""Finding and installing external programs."""
