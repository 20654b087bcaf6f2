"""What is learned from articles' text."""
