"""The passes from the typed tree to core C. `lowering.py` has their order.

The docstring of a pass says what it needs and what it guarantees. That of a pass's helper begins with "For".
"""
