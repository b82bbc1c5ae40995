"""What is written in a figure: its labels and legends, and the fonts for them."""
