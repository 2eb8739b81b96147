"""Levels by the hundred thousand, and worlds without end."""
