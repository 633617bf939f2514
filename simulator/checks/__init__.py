"""The checker: an observer of the engine's log that finds bugs. docs/architecture.md explains it.

checker.py is its face, and observer.py what the engine calls. planner.py works out its steps. Each
check *records* what it sees (records.py), and ../findings turns those records into findings.

Races             races, witnesses, epochs, ordering, handovers, knowledge, warp_barriers, reruns,
                  quiet, ranges
Undefined values  undefined, registers, propagation, memory_codes, steering, collectives
Copies            transfers, pending
The rest          accesses, aliasing, arithmetic, guards, meetings, samplers, shortcuts
"""
