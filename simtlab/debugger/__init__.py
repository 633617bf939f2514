"""The debugger's logic, which the terminal and the debug adapter share.

debuggee     the launches to debug, and how to build them again after an edit
builds       compiles a program without the passes, in any language
cplusplus    rewords an expression over C++ variables as OpenCL C
origins      the files that a host's source strings came from
view         one moment of one launch, as a work-item sees it: frames and variables
lvalues      what an expression named, to be followed through time
points       breakpoints and watchpoints
search       finds the next or the previous moment at which to stop
strides      where each kind of step ends
edits        carries breakpoints and watchpoints over to a new build
session      the launches, the focus, and the moves from stop to stop
places       lines and functions, as the user names them
expressions  C expressions, with gdb's additions
values       what a variable holds, as text and as Python objects
hosts        when a host program's launch enters the debugger
"""
