"""Files in and out: input is recognised by its content, and output by its extension."""
