"""The debugger.

view      one moment of one launch, as a work-item sees it: frames, variables, expressions
points    breakpoints and watchpoints
search    finds the next or the previous moment at which to stop
session   the launches, the focus, and the moves from stop to stop
commands  gdb's commands, with `display` and `values` to show what they find
"""
