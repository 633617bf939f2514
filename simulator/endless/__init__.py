"""Finds an endless loop long before the launch itself would reach the step limit."""
