"""Hydra config groups and their typed schema. Presets are data."""
