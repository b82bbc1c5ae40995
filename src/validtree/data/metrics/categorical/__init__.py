"""The metrics that take categories: present or absent, alleles, and columns of mixed types."""
