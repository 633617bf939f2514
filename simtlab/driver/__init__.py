"""simtlab as an OpenCL 1.2 device for unmodified host programs.

The host loads only a small shim, which forwards each call to `simtlab exec`. So the host may be
written in any language, and whatever happens to it, the simulator and its findings survive.

    host -> ICD loader -> shim.c == socket == channel -> server -> calls -> api/ -> journal

hosting   starts the host, passes signals on and waits for its end
shim      builds shim.c, and points the loader at it
channel   one host thread's connection: its calls, and access to its memory
server    a thread for each connection
process   a host process's handles, and the base class of the objects behind them
calls     turns a call's machine words into typed arguments, and exceptions into error codes
api/      the entry points, one module for each kind of object
storage   the bytes of buffers and images, and whether they were written
builds    compiling, binaries and the cache of builds
journal   runs the launches, and keeps what the user will be told
"""
