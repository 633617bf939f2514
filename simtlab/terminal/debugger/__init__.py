"""The debugger at a prompt: gdb's commands, and how their answers look.

prompt    reads lines, from a terminal or a script
commands  finds the command that a line names, among those of `moving`, `stopping` and `looking`
words     takes a command's argument apart
display   draws places, stops, values, lanes and warps
tables    draws tiles, runs of memory and structs
"""
