"""Estimates a launch's cycles from some of its groups. docs/timing.md explains the method.

The launch runs untimed, which tells how much work each group has. choosing.py then picks a sample
to match, trials.py times that on scratch buffers, and estimates.py scales it up. sampler.py tries
larger samples until the estimate is sure enough.
"""
