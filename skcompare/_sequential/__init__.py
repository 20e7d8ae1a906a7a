"""Schedules, which use interim analyses to decide which fits to run next."""
