"""What every request passes through, before and around its route."""
