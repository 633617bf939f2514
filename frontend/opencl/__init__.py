"""OpenCL C text to verified IR."""
