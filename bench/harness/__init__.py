"""Times Threadline beside its peers, on generated stores whose right answers are known."""
