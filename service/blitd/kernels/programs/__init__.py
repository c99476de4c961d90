"""The kernels around a compiled program."""
