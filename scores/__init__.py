"""The registry's figures."""
