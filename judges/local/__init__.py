"""Models that run inside the job. Nothing here needs Ray."""
