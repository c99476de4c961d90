"""One module per operation: picks its kernel and packs its arguments."""
