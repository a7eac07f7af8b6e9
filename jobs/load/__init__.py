"""Read replies, from a preset or from the user's own files."""
