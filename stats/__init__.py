"""Pure functions from tables and arrays to tables. No I/O, no Ray."""
