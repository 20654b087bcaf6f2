"""The two papers as published, each equation under its number. See docs/models.md."""
