"""Tables with a row for each item, as `Points`."""
