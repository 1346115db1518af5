"""The structure of a program, for learning: counted features and kinds of syntax node."""
