"""The pages of dreams, hits, papers, runs and registrants."""
