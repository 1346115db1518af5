"""The five verifiers of SCR."""
