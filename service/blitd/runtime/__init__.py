"""What a tenant can do: each function resolves handles, plans, and calls a worker."""
