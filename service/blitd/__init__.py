"""The blitd runtime: handles, plans, workers and devices, with nothing of HTTP."""
