"""What follows the advice: next steps, what to add, and the people to look at."""
