"""Building and running the program under test."""
