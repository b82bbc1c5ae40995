"""What the HTML page is made from: the scene, what `describe` says, and a map of the items."""
