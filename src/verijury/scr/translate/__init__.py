"""A specification in the languages of SPIN and NuSMV."""
