"""Experimental distributed APIs."""
