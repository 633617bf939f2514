"""The trace format and everything that shows it."""
