"""Generated messages and stubs."""
