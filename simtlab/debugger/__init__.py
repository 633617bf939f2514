"""The debugger's logic, which the terminal and the debug adapter share.

view      one moment of one launch, as a work-item sees it: frames, variables, expressions
points    breakpoints and watchpoints
search    finds the next or the previous moment at which to stop
session   the launches, the focus, and the moves from stop to stop
values    what a variable holds, as text and as Python objects
"""
