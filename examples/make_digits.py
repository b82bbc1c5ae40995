"""Write digits.csv: 1,797 handwritten digits of 8 × 8 pixels, which come with scikit-learn.

They are Alpaydin and Kaynak's, from the UCI Machine Learning Repository.
"""

from sklearn.datasets import load_digits

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]

digits = load_digits(as_frame=True)
table = digits.data.assign(digit=[NAMES[digit] for digit in digits.target])
table.to_csv("digits.csv", index=False)
