"""Scripts that time one peer each, inside the sandbox."""
