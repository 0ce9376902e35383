"""Email and nothing else."""
