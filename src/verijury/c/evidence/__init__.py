"""Evidence that other tools read and write: violation witnesses, correctness witnesses and test suites."""
