"""Simulate two weeks of messages to an online shop, and embed them.

Writes week1.csv and week2.csv, and week1.npy and week2.npy with a row for each message.
"""

import re

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

# A topic's share of the messages, its complaint and its request. Braces hold alternatives.
TOPICS = {
    "delivery": (
        0.30,
        "my {express|tracked|first|weekend} {parcel|package|order} is {late|lost|delayed|overdue}",
        "{trace|chase|resend|rebook} the delivery with the {courier|driver|depot|carrier}",
    ),
    "login": (
        0.19,
        "my {old|new|saved|usual} {password|username|login} is {rejected|locked|expired|blocked}",
        "{reset|unlock|restore|verify} my account on the {app|website|phone|tablet}",
    ),
    "payment": (
        0.17,
        "my {credit|debit|saved|business} card was {declined|charged twice|overcharged|blocked}",
        "{check|cancel|refund|retry} the {payment|charge|transaction} with my {bank|provider}",
    ),
    "returns": (
        0.14,
        "the {blue|red|wool|linen} {jacket|dress|shirt|coat} is too {small|big|tight|long}",
        "{exchange|swap|refund} it, as I need {another|a different|the next} size",
    ),
    "damage": (
        0.12,
        "the {blue|red|glass|china} {lamp|bowl|vase|teapot} arrived {broken|cracked|chipped}",
        "{send|post|arrange} a replacement in a {stronger|padded|better} {box|parcel|package}",
    ),
    "newsletter": (
        0.08,
        "your {weekly|daily|marketing} {newsletter|email|mailing} is {spam|annoying|unwanted}",
        "{unsubscribe|remove|delete} my {address|account|details} from the list",
    ),
    "vouchers": (  # only in the second week
        0.10,
        "my {gift|birthday|loyalty} {voucher|coupon|token} is {invalid|expired|void}",
        "{reissue|honour|redeem} the {discount|promotion|balance}",
    ),
}
rng = np.random.default_rng(0)


def message(topics):
    """Return a complaint and a request. One message in eight has a second complaint."""
    shares = np.array([TOPICS[topic][0] for topic in topics])
    first, second = rng.choice(topics, 2, replace=False, p=shares / shares.sum())
    _, complaint, request = TOPICS[first]
    text = f"{complaint.capitalize()}. {{Please|Please|Kindly}} {request}."
    if rng.random() < 1 / 8:
        text += f" Also, {TOPICS[second][1]}."
    return re.sub(r"{(.*?)}", lambda braces: rng.choice(braces[1].split("|")), text)


weeks = {
    "week1": [message(list(TOPICS)[:-1]) for _ in range(1200)],
    "week2": [message(list(TOPICS)) for _ in range(300)],
}

# Latent semantic analysis stands in for a language model, which would need a download.
everything = weeks["week1"] + weeks["week2"]
words = TfidfVectorizer(stop_words="english").fit(everything)
model = TruncatedSVD(64, algorithm="arpack", random_state=0).fit(words.transform(everything))

for week, texts in weeks.items():
    pd.DataFrame({"message": texts}).to_csv(f"{week}.csv", index=False)
    np.save(f"{week}.npy", model.transform(words.transform(texts)).astype(np.float32))
