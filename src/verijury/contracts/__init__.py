"""Programs with contracts, in PVL and Viper."""
