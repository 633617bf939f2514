"""The digester: it runs the engine for the model, and turns its log into chunks to issue.

All that depends on values is settled here, along with its counters: passes, segments, divergence.
It knows nothing of time, and so can have a thread of its own (../channel.py).

serving.py takes the orders. following.py follows the log through the plan, and writing.py writes
out each block. accesses.py and patterns.py measure the accesses.
"""
