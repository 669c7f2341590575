"""Work that spans every kind of stored data: retention, erasure, restores and the health check."""
