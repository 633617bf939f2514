"""The debugger for editors, over the Debug Adapter Protocol.

wire         the protocol's messages, on standard input and output
arguments    what each request holds
adapter      takes the requests, starts and ends a session, and moves it
stopped      tells of a stop, and answers the requests that only look
breakpoints  keeps the editor's breakpoints in the debugger's table
inspection   threads, stack frames and variables, under the numbers that the editor knows them by
"""
