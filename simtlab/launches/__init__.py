"""Launch files: reading, running, judging and writing them. docs/launch-files.md has the format."""
