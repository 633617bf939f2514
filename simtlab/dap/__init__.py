"""The debugger for editors, over the Debug Adapter Protocol.

wire         the protocol's messages, on standard input and output
arguments    what each request holds
adapter      answers requests, and moves the session
breakpoints  keeps the editor's breakpoints in the debugger's table
inspection   threads, stack frames and variables, under the numbers that the editor knows them by
"""
