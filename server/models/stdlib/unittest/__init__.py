"""Only `mock`, with which scripts patch the libraries that they use."""
