"""The use cases of one task, the names that users give, and the files that configure a project."""
