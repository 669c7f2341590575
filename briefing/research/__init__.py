"""Which company is meant, and the sources that yield documents about it."""
