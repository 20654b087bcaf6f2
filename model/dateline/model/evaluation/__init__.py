"""Measuring rankings and experiments."""
