"""report.html, and the files for a paper."""
