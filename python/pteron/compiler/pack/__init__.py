"""Lay out weights for the target, and replace each internal operator by a kernel."""
