"""Models that are written in Promela or SMV."""
