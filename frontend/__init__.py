"""Source to verified IR, with one folder for each language."""
