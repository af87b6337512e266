"""Runs the benchmark programs, and turns their figures into a report."""
