"""Every sentence, figure, table and page, and the results that users hold, made from facts."""
