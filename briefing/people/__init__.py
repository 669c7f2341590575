"""Who an attendee is: readers of pages and search results, and the verdict on what they find."""
