"""Lint findings and comparisons as tables and HTML pages."""
