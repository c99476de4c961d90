"""OpenCL: memory, programs and launches. It trusts the plans that it is given."""
