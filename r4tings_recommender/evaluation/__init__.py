"""Metrics, splits, the implicit-feedback protocol, plots and the report."""
