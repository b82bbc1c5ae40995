"""What `describe` says of a group: its features, its classes and its words."""
