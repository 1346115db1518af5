"""What the constructs of a language cost to verify."""
