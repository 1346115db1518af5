"""Selectors, schedules, their evaluation, and cost profiles. This package sees only numbers."""
