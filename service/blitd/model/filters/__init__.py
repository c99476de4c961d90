"""The commands that filter neighbourhoods and project volumes."""
