"""Runs the IR, warp by warp. It alone computes values; observers read its event log."""
