"""What outlives a process: the SQL tables and the pixel files."""
