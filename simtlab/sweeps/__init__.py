"""Sweeps: one launch file over a grid of machines, macros and parameters. See docs/sweeps.md."""
