"""Review by people and by outside models, and disputes."""
