"""Limits far above real use, which keep any input from taking more than seconds."""

MAX_FILE_SIZE = 16 << 20
MAX_SOURCE_TOKENS = 2_000_000  # Of all files; one that is read twice counts twice.
MAX_SOURCE_SIZE = 64 << 20  # Of all files, and again of the tokens that they become.
MAX_EXPANSION_TOKENS = 2_000_000  # Read as arguments or produced by macros, at every level.
MAX_PASTED_CHARACTERS = 16 << 20  # Produced by `#` and `##`.
MAX_ARGUMENT_DEPTH = 256  # Uses of macros within the arguments of others.
MAX_INCLUDE_DEPTH = 200
MAX_INCLUDES = 50_000
