"""SCR specifications, and the models of the two checkers that they are translated for."""
