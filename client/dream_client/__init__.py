"""The Dream Registry client: record format, proof checking and importers."""
