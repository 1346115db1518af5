"""The SMT solver that CBMC is given for cut programs: Z3, helped by identities of polynomials. This part is trusted."""
