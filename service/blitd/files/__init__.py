"""Picture files to texels and back."""
