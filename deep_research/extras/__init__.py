"""Extensions. Each has a `setup(run, argument)` that replaces or wraps a seam."""
