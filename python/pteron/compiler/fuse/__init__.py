"""Join calls that one kernel can do, and make layers of those that have constant weights."""
