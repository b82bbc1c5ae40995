"""What a picture shows of the items besides their tree: strips, a map, and words on groups."""
