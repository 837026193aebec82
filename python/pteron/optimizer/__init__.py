"""Rewrite a program into a faster and smaller one. docs/optimizer.md describes the passes."""
