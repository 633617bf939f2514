"""The *plan*: the machine code that a vendor's compiler would make of a kernel's IR.

The engine runs the IR as the source spells it, and the timing model issues the plan in its place.
`planner.make_plan` lists the stages, and docs/timing.md explains them.
"""
