"""Turns what the engine and the checks have recorded into findings, in the names of the source.

verdict.py is its face. causes.py keeps one finding for each cause, and the other modules word them.
"""
