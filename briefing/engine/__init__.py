"""From a meeting to its briefing: the order of the steps, the writers and the layout."""
