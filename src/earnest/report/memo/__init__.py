"""The memo's words: advice, next steps, what to add, and the people to look at."""
