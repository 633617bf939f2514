"""The checker: an observer of the engine's log that finds bugs.

checker.py is its face and observer.py its native entry. Each kind of check has a module of native
code that *records* what it sees (records.py); ../findings turns those records into findings.
"""
