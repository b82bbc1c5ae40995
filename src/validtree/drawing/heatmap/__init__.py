"""The clustered heatmap: items by features, with a tree on either side."""
