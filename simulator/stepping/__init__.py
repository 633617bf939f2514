"""What the debugger stands on: a launch that can stop anywhere, run backwards and be questioned."""
