"""Example kernels and lessons, each with a launch file."""
