"""The languages that there are, with all their options, tools and verifiers."""
