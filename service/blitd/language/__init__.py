"""The language of `compute`: from Python's syntax to a typed tree, and on to OpenCL C."""
