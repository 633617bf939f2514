"""simtlab as a device for unmodified host programs.

The host loads only a small library, which forwards each call to `simtlab exec`. So the host may
be written in any language, and whatever happens to it, the simulator and its findings survive.

    host -> channel.c == socket == channel -> server -> an API's folder -> launching -> journal

Each API has a folder. The modules beside them know no API:

hosting       starts the host, passes signals on and waits for its end
server        a thread for each connection
launching     runs a kernel on a host's memory
transfers     moves bytes to, from and within the device
session       a host process, and the call that is being served
in_flight     transfers that the host has not waited for
journal       runs the launches, and keeps what the user will be told
recorder      captures and traces
variables     a program's own variables
allocations   memory that plain pointers name
storage       the bytes of device memory, and whether they were written
hazards       finds commands that touch the same bytes in no fixed order
order         queues, when their commands run, and which happen before which
source_files  paths for sources that came as strings
call_sites    the host's own line that made a call
boxes         rectangles of bytes, here and in the host
channel       one host thread's connection: its calls, and access to its memory
"""
