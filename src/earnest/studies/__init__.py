"""The questions that users ask: check the options, run the analyses, hand facts to the report."""
