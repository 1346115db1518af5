"""Silicon and Carbon in warm JVMs."""
