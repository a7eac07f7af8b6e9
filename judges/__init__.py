"""Turn a request into an answer, and an answer into a verdict."""
