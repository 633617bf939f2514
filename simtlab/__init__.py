"""An instruction-level SIMT simulator for OpenCL C."""
