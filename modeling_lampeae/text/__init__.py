"""Words, windows and writing systems: the one place where offsets are converted. Nothing here imports torch."""
