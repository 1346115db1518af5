"""The language of facts and guesses: typed terms as a person would write them, without implicit conversions."""
