"""The steps from the typed tree to core C. `lowering.py` has their order."""
