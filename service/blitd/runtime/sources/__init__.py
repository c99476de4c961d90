"""Images that are read from a store tile by tile."""
