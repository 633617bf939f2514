"""Draws findings, results, traces and the debugger's state as text."""
