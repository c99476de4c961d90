"""Plans the commands that filter neighbourhoods and project volumes."""
