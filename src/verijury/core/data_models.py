"""The data models, by the names that task files, witnesses, CoVeriTeam programs and descriptions of tools use."""

DATA_MODELS = ("ILP32", "LP64")
