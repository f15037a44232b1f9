"""Only the helpers that scripts borrow to swap layers."""
