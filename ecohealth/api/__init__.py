"""The public functions: a whole assessment, and each of its single steps."""
