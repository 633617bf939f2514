"""The OpenCL host API. Comments cite sections of the specification of OpenCL 1.2.

shim      builds shim.c, and points the ICD loader at it
dispatch  the table of entry points, which the other modules define by kind of object
calls     turns a call's machine words into typed arguments, and exceptions into error codes
handles   the objects behind a process's handles
builds    compiling, binaries and the cache of builds
"""
