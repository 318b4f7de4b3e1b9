import unicodedata
from collections import Counter


def keep_letters(text):
    visible = [each for each in text if unicodedata.category(each) != "Cf"]
    spaced = [each if unicodedata.category(each)[0] in "LM" else " " for each in visible]
    return " ".join("".join(spaced).split())


def count_runs(text, passage):
    words, runs = text.split(), Counter()
    for first in range(0, len(words), passage):
        for word in set(words[first : first + passage]):
            padded = f" {word} "
            for length in (1, 2, 3):
                runs.update(padded[at : at + length] for at in range(len(padded) - length + 1))
    del runs[" "]
    return runs
