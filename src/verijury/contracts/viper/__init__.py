"""Reading Viper, and choosing its triggers."""
