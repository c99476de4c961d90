"""What the service should compute, in plain NumPy and float64. It imports nothing of blitd."""
