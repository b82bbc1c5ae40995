"""Simulate a survey of grassland plots, their soils, and the pollen counts of a lake core."""

import numpy as np
import pandas as pd

# Each habitat's number of plots, and its mean soil moisture (%) and pH.
HABITATS = [(13, 20, 7.2), (17, 38, 6.2), (11, 58, 6.0), (7, 36, 4.4)]
GENERA = [
    "Bromopsis Helianthemum Thymus Sanguisorba Briza Koeleria Scabiosa Linum Pilosella",
    "Cynosurus Lolium Trifolium Dactylis Plantago Centaurea Holcus Rumex Lathyrus",
    "Juncus Caltha Filipendula Carex Mentha Lychnis Equisetum Angelica Iris",
    "Nardus Calluna Potentilla Galium Vaccinium Agrostis Luzula Danthonia Molinia",
]
# Each pollen zone's number of samples, and its mean percentages.
TAXA = ["Betula", "Pinus", "Corylus", "Quercus", "Alnus", "Poaceae", "Artemisia", "Calluna"]
ZONES = [
    (9, [10, 4, 10, 12, 12, 36, 2, 14]),
    (15, [8, 4, 20, 32, 28, 5, 1, 2]),
    (7, [22, 26, 38, 6, 1, 5, 1, 1]),
    (9, [26, 8, 1, 1, 1, 38, 22, 3]),
]

rng = np.random.RandomState(1)  # its stream is the same in every version of NumPy

sizes, *means = np.transpose(HABITATS)
centres = np.column_stack(means)
soil = rng.permutation(rng.normal(centres.repeat(sizes.astype(int), axis=0), [4.5, 0.3]))
plots = pd.Index([f"P{number:02}" for number in range(1, len(soil) + 1)], name="plot")

# A species' expected count falls off as a bell around its optimum, and its plants are clumped.
species = " ".join(GENERA).split()
optima = rng.normal(centres.repeat(9, axis=0), [5, 0.3])
tolerances = rng.uniform(0.7, 1.6, (len(species), 1)) * [9, 0.65]
remoteness = (((soil[:, None] - optima) / tolerances) ** 2).sum(axis=2)
expected = rng.lognormal(2, 0.7, len(species)) * np.exp(-remoteness / 2)
counts = rng.negative_binomial(2, 2 / (2 + expected))
pd.DataFrame(counts, plots, species).sort_index(axis=1).to_csv("species.csv")

environment = pd.DataFrame(soil.round(1), plots, ["moisture", "pH"])
is_mown = rng.rand(len(soil)) < np.where(abs(soil[:, 0] - 45) < 15, 0.6, 0.1)
environment["use"] = np.where(is_mown & (soil[:, 1] > 5), "mown", "grazed")
environment.loc[["P07", "P31"], "pH"] = np.nan
environment.to_csv("environment.csv")

# Mixing in the sediment blurs each boundary.
lengths, percentages = zip(*ZONES, strict=True)
rain = pd.DataFrame(np.repeat(percentages, lengths, axis=0))
rain = rain.rolling(2, min_periods=1).mean().to_numpy()
grains = [rng.multinomial(300, rng.dirichlet(sample)) for sample in rain]
depths = pd.Index(10 + 8 * np.arange(len(grains)), name="depth_cm")
pd.DataFrame(grains, depths, TAXA).to_csv("core.csv")
