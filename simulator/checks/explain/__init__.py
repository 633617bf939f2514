"""Turns records into findings: one for each cause, in the names of the source."""
