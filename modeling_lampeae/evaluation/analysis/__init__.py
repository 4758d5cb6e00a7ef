"""Where a system goes wrong, how sure its scores are, and whether it differs from another."""
