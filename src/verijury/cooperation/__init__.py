"""CoVeriTeam's actors and programs, and tools that are described from outside. It is handed a resolver for names."""
