import numpy as np
import pytest

from fastclust.errors import FastclustError, UsageError

COUNT = 300
RNG = np.random.default_rng(0)
X = RNG.normal(size=COUNT).round(3)
AGES = RNG.integers(18, 80, COUNT)
CUSTOMERS = RNG.choice(90_000, COUNT, replace=False) + 10_000
NAMES = [f"s{at}" for at in range(COUNT)]
NUMBERS = [str(at) for at in range(COUNT)]
DATES = np.datetime64("2024-01-01") + np.arange(COUNT)
KINDS = ["cat", "dog", "eel"] * (COUNT // 3)


def table(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("words", ["False True", "FALSE TRUE", "no yes", "f t", "FALSCH WAHR"])
def test_booleans_are_0_and_1(read, words):
    flags = AGES % 2
    found = read(table(smoker=np.array(words.split())[flags], x=X))
    assert found.ids == NUMBERS
    np.testing.assert_array_equal(found.vectors, np.c_[flags, X])


def test_booleans_need_no_header(read):
    assert read("yes,no\nno,no\nyes,yes").vectors.tolist() == [[1, 0], [0, 0], [1, 1]]


@pytest.mark.parametrize("gas", [np.abs(X), AGES])
def test_nitric_oxide_is_a_measurement(read, gas):
    np.testing.assert_array_equal(read(table(NO=gas, CO=X)).vectors, np.c_[gas, X])


@pytest.mark.parametrize(
    ("columns", "ids", "left_out"),
    [
        ({"No": NUMBERS}, NUMBERS, []),
        ({"id": NAMES, "day": DATES}, NAMES, ["day"]),
        ({"day": DATES, "who": NAMES}, NAMES, ["day"]),
        ({"day": DATES}, list(map(str, DATES)), []),
        ({"who": NAMES, "date": 45_000 + AGES}, NAMES, ["date"]),
        ({"kind": KINDS, "who": NAMES}, NAMES, ["kind"]),
        ({"kind": KINDS}, NUMBERS, ["kind"]),
        ({"sex": ["F"] * 250 + ["M"] * 50}, NUMBERS, ["sex"]),
        ({"id": NUMBERS, "home": [f"{at} 5 7 Main" for at in AGES]}, NUMBERS, ["home"]),
        ({"who": NAMES, "host": [f"10.0.0.{at}" for at in AGES]}, NAMES, ["host"]),
        ({"label": AGES % 3}, NUMBERS, ["label"]),
        ({"name": KINDS, "id": NAMES, "shop_id": AGES}, NAMES, ["name", "shop_id"]),
        ({"who": NAMES, "note": [""] * (COUNT - 150) + ["late"] * 150}, NAMES, ["note"]),
    ],
)
def test_what_is_neither_ids_nor_measurements_is_left_out_and_named(read, columns, ids, left_out):
    found = read(table(**columns, x=X))
    assert found.ids == ids
    assert found.vectors.ravel().tolist() == X.tolist()
    assert all(repr(name) in found.reading.partition("left out")[2] for name in left_out)


@pytest.mark.parametrize(
    "columns",
    [
        {"who": CUSTOMERS, "age": AGES, "visits": AGES[::-1]},
        {"who": CUSTOMERS.astype(float), "age": AGES},
        {"age": AGES, "customerid": CUSTOMERS},
        {"age": AGES, "Kundennr": CUSTOMERS[np.arange(COUNT) % 250]},
        {"name": NAMES, "age": AGES, "who": RNG.permutation(COUNT)},
    ],
)
def test_a_column_that_could_be_ids_is_named(read, columns):
    (heading,) = columns.keys() - {"age", "visits", "name"}
    content = table(**columns)
    with pytest.raises(FastclustError, match=f"'{heading}'.* may hold ids or values"):
        read(content)
    assert read(content, id_column=heading).ids == list(map(str, columns[heading]))
    dropped, kept = read(content, drop=heading), read(content, id_column="none")
    assert kept.vectors.shape[1] == dropped.vectors.shape[1] + 1


def test_wide_whole_measurements_are_not_doubted(read):
    assert read(table(age=AGES, income=CUSTOMERS)).vectors.shape == (COUNT, 2)
    assert read(table(area=CUSTOMERS, people=CUSTOMERS[::-1])).vectors.shape == (COUNT, 2)


def test_columns_are_dropped_by_heading_or_number_whatever_they_hold(read):
    content = table(x=X, Age=AGES, broken=["", "1", "?"] * 100)
    assert read(content, drop=["age", 3]).vectors.ravel().tolist() == X.tolist()
    with pytest.raises(UsageError, match="no column 'weight' to drop"):
        read(content, drop="weight")


def test_leading_zeros_are_values_if_there_are_no_ids(read):
    assert read("01,2.5\n02,3.5", id_column="none").vectors.tolist() == [[1, 2.5], [2, 3.5]]
