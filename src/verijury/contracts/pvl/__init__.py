"""The front end for PVL: passes from its text to Viper."""
