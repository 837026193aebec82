"""Choose how each tensor lies in memory."""
