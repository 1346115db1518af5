"""Running SPIN and NuSMV, and reading what they print."""
