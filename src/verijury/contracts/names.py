"""The name of the language, which is also that of its one property."""

CONTRACTS = "contracts"
