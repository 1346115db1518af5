"""What the tokens of a preprocessed C program tell, without a parser. No I/O."""
