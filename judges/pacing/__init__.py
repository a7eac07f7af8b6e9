"""One quota for each account and model, and one budget, shared by every process that calls a provider."""
