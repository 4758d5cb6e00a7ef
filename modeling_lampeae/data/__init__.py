"""Records, schemas and errors, which everything else builds on. Nothing here imports torch."""
