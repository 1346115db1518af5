"""The verifier `invariants`: facts are guessed, and provers check a program whose loops are cut at them."""
