"""What spans the jobs."""
