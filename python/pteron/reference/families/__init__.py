"""The references. Importing a module here registers its operators."""
