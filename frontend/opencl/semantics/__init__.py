"""The type checker: a syntax tree to a typed tree, in which nothing is left implicit."""
