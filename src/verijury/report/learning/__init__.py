"""Features, plans, models and profiles, for the terminal."""
