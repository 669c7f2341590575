"""Who each attendee is: what the sources say of them, and the verdict."""
