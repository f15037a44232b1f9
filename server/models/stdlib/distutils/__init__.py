"""What scripts still use of distutils."""
