"""The one place that starts, limits, measures and kills processes."""
