"""Finding an erased person in text and records, and taking them out. Nothing here touches the database."""
