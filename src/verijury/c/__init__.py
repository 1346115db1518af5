"""The C language: loading, verifiers, guards on their answers, and native replay."""
