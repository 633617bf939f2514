"""The timing model: it prices what the engine ran, and never computes a value.

docs/timing.md explains the mechanisms. `model.Timer` drives a launch, and `records` has its output.
"""
