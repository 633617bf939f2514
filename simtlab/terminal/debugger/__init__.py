"""The debugger at a prompt: gdb's commands, and how their answers look."""
