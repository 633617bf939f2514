"""The typed tree to IR, with every call inlined."""
