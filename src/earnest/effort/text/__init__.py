"""From posts to the words that the models count."""
