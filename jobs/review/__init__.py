"""Validation by people: blinded sheets out, and their answers back."""
