"""From the columns that a user has to the table that a metric reads."""
