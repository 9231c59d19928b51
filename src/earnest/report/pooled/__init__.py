"""What was found over several communities."""
