"""Simulate a town's travel survey, and write it to survey.csv as a survey tool exports it."""

import numpy as np
import pandas as pd

SCALE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])

# Four kinds of respondent, with a column for each below. The first two overlap.
SIZES = [310, 230, 220, 140]
AGREEMENT = {
    "I enjoy driving": [4.5, 2.7, 2.0, 1.9],
    "I need a car": [4.6, 4.3, 1.8, 1.7],
    "Parking should be free": [4.4, 3.4, 2.6, 1.5],
    "Buses are reliable": [2.0, 2.2, 4.3, 2.6],
    "Cycling feels safe": [2.2, 2.1, 1.8, 4.4],
    "Fares are too high": [3.1, 4.0, 4.2, 2.4],
    "Traffic harms my health": [1.9, 3.5, 3.3, 4.6],
    "I want to drive less": [1.6, 3.9, 3.0, 4.2],
}
COMMUTE_KM = [14, 17, 7, 4]
AGE = [52, 43, 39, 34]
MODES = {
    "Car": [0.92, 0.80, 0.08, 0.05],
    "Bus": [0.05, 0.15, 0.82, 0.15],
    "Bicycle": [0.03, 0.05, 0.10, 0.80],
}
HAS_CHILDREN = [0.35, 0.62, 0.25, 0.30]

rng = np.random.default_rng(0)
kind = rng.permutation(np.repeat(range(4), SIZES))
n = len(kind)

survey = pd.DataFrame(index=pd.Index([f"R{1001 + i}" for i in range(n)], name="Respondent"))
for statement, means in AGREEMENT.items():
    score = rng.normal(np.take(means, kind), 0.8).round().clip(1, 5).astype(int)
    survey[statement] = SCALE[score - 1]
    survey.loc[rng.random(n) < 0.03, statement] = "Don't know"
survey["Commute km"] = rng.lognormal(np.log(COMMUTE_KM)[kind], 0.45).round(1)
survey = survey.mask(rng.random(survey.shape) < 0.02)  # skipped questions

shares = np.transpose(list(MODES.values()))
survey["Main mode"] = [rng.choice(list(MODES), p=shares[k]) for k in kind]
survey["Children"] = np.where(rng.random(n) < np.take(HAS_CHILDREN, kind), "Yes", "No")
survey["Age"] = rng.normal(np.take(AGE, kind), 12).clip(18, 85).astype(int).astype(str)
survey.loc[rng.random(n) < 0.04, "Age"] = "Refused"
survey.to_csv("survey.csv")
