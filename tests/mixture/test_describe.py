import itertools
import pickle
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import NotFittedError

from crp.mixture import DirichletProcessMixture, _contrasts, _profile, _wording
from crp.mixture._columns import NUMBER, Layout, Reading
from crp.mixture._description import Description

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def fitted(X):
    return DirichletProcessMixture(n_chains=2, n_iter=30, random_state=0).fit(X)


def described(X, labels, levels=(), names=None):
    """The importances and the description of clusters that are given, not fitted."""
    d = X.shape[1]
    is_category, sizes = np.isin(np.arange(d), levels), np.bincount(labels + 1)[1:]
    importances, profile = _profile.of_rows(
        X, labels, sizes, np.ones(d, bool), is_category, np.zeros(d, bool)
    )
    return importances, Description(profile, Layout(d, {}, names), labels, 12)


def planted(seed):
    """Three groups, marked by two numbers, two categories and two dates; and noise of each kind."""
    rng, group = np.random.default_rng(seed), np.repeat([0, 1, 2], [240, 200, 160])

    def number(shift):
        return rng.normal(size=len(group)) + 8 * shift

    def date(shift):
        return pd.Timestamp("2020-01-01") + pd.to_timedelta(np.rint(30 * number(shift)), "D")

    def category(is_marked):
        is_marked = is_marked & (rng.random(len(group)) < 0.95)
        return np.where(is_marked, "gold", rng.choice(["red", "green", "blue"], len(group)))

    frame = pd.DataFrame(
        {
            "income": np.exp(number(group == 0) / 4),
            "debt": -number(group == 0),
            "card": category(group == 1),
            "plan": category(group == 1),
            "joined": date(group == 2),
            "left": date(group == 2),
            "height": number(0),
            "eyes": category(False),
            "born": date(0),
            "constant": 1.0,
            "row": np.arange(len(group)),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.02), group


@pytest.fixture(scope="module")
def customers():
    X, group = planted(0)
    return fitted(X), X, group


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_exactly_the_planted_columns_are_named(seed):
    mixture = fitted(planted(seed)[0])
    assert [sorted(names) for names in mixture.describe(12).columns] == [
        ["debt", "income"],
        ["card", "plan"],
        ["joined", "left"],
    ]
    importances = mixture.feature_importances_
    assert importances.sum() == pytest.approx(1) and importances[:6].min() > 0.1
    assert importances[6:9].max() < 0.01 and not importances[9:].any()
    for group in mixture._posterior.background_groups:
        assert not importances[group.columns].any()


def test_the_figures_are_those_of_the_rows(customers):
    mixture, X, _ = customers
    labels = mixture.labels_
    records = pd.DataFrame(mixture.describe().records).set_index("column")
    assert records.loc[["income", "debt", "card", "joined"], "is"].tolist() == [
        *["high", "low", "gold", "high"]
    ]
    for heading, rows in [("in the cluster", labels == 2), ("in the others", labels < 2)]:
        dates = X.joined[rows & (labels >= 0)].dropna().to_numpy("datetime64[D]").astype(int)
        ends = np.quantile(dates, [0.5, 0.1, 0.9], method="inverted_cdf").astype("datetime64[D]")
        assert records.loc["joined", heading] == "{} ({} to {})".format(*ends)
    share = (X.card[labels == 1].dropna() == "gold").mean()
    assert records.loc["card"].tolist() == [1, sum(labels == 1), "gold", f"{share:.0%}", "0%"]


def test_a_pickle_describes_the_same_and_holds_no_class_for_it(customers):
    mixture = customers[0]
    assert str(pickle.loads(pickle.dumps(mixture)).describe()) == str(mixture.describe())
    assert b"crp" not in pickle.dumps(mixture._profile)


@pytest.mark.parametrize("is_scale", [True, False])
def test_effects_and_evidence_are_those_of_the_best_set_of_values(is_scale):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], 200)
    cells = np.concatenate([rng.choice(5, (200, 8), p=rng.dirichlet([20] * 5)) for _ in range(3)])
    cells = np.where(rng.random(cells.shape) < 0.1, np.nan, cells)
    found = _contrasts.between(cells, labels, 3, np.full(8, is_scale))
    sets = [s for size in range(1, 5) for s in itertools.combinations(range(5), size)]
    sets = [s for s in sets if not is_scale or s[-1] - s[0] == len(s) - 1]
    for (a, b), j in itertools.product(itertools.permutations(range(3), 2), range(8)):
        sides = [cells[(labels == c) & ~np.isnan(cells[:, j]), j] for c in (a, b)]
        gaps = [abs(np.subtract(*(np.isin(side, s).mean() for side in sides))) for s in sets]
        assert found.effects[a, b, j] == pytest.approx(max(gaps), abs=1e-6)
        table = [np.bincount(np.isin(side, sets[np.argmax(gaps)])) for side in sides]
        g = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        assert found.evidence[a, b, j] == pytest.approx(
            g / 2 - np.log(10 if is_scale else 8), abs=1e-4
        )


@pytest.mark.parametrize("rows", [8, 40, 3000])
def test_neither_chance_nor_a_slight_difference_is_named(rows):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], rows)
    X = np.c_[rng.normal(size=(3 * rows, 20)), rng.integers(0, [2, 5, 30] * 3, (3 * rows, 9))]
    X[:, 0] += 0.2 * labels
    importances, description = described(X, labels, range(20, 29))
    assert description.columns == [[], [], []] and importances.sum() == pytest.approx(1)
    assert str(description).count("no single column sets it apart") == 3


def test_a_plain_cluster_is_told_from_each_rival_by_name():
    labels = np.repeat([0, 1, 2], 100)
    X = np.random.default_rng(0).normal(size=(300, 3)) + 9 * (labels[:, None] == [1, 2, 3])
    description = described(X, labels)[1]
    assert [sorted(own) for own in description.columns] == [[0, 1], [0], [1]]
    for record in description.records[:2]:
        assert record["is"] == "low"
        assert record["in the others"].endswith(f" in cluster {record['column'] + 1}")


def test_the_words_for_a_scale():
    noise, labels = np.random.default_rng(0).normal(size=(900, 1)), np.repeat([0, 1, 2], 300)
    words = [r["is"] for r in described(noise + 9 * labels[:, None], labels)[1].records]
    assert words == ["low", "middle", "high"]
    words = [
        r["is"] for r in described(noise * 30 ** (labels[:, None] // 2), labels // 2)[1].records
    ]
    assert words == ["narrow", "wide"]


def test_a_rare_cluster_in_large_data_and_a_few_columns_among_many():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [150_000, 50_000, 12])
    X = rng.normal(size=(len(labels), 4)) + 9 * (labels[:, None] == np.arange(4))
    assert described(X, labels)[1].columns == [[0], [1], [2]]
    labels, X = np.repeat([0, 1, 2], 40), rng.normal(size=(120, 5000))
    X[:, [7, 2500, 4999]] += 9 * np.eye(3)[labels]
    assert described(X, labels)[1].columns == [[7], [2500], [4999]]


def test_many_clusters_and_many_levels_stay_short():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(50), 200)
    X = (10.0 * labels + rng.integers(10, size=len(labels)))[:, None]
    description = described(X, labels, [0])[1]
    assert description.columns == [[0]] * 50 and len(str(description).splitlines()) == 32
    assert description.records[-1]["is"].endswith(" more")
    assert str(description).endswith("Not shown: 20 more, of 4,000 rows. See .records.")


def test_one_cluster_and_a_stray():
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[0] = 1e4
    mixture = fitted(X)
    assert mixture.feature_importances_.tolist() == [0, 0]
    assert mixture.describe().n_strays == sum(mixture.labels_ < 0) > 0
    assert str(described(X, np.r_[-1, [0] * 199])[1]).splitlines() == [
        "cluster  rows",
        "0        199 (>99%)  the only cluster",
        "-1       1 (<1%)     strays, which fit no cluster",
    ]


def test_moments_alone_are_described():
    labels, means = np.repeat([0, 1], [300, 200]), np.array([[0.0, 5], [10, 5]])
    for covariances in (np.ones((2, 2)), np.array([np.eye(2)] * 2)):
        importances, profile = _profile.of_gaussians(means, covariances, labels)
        assert importances.tolist() == [1, 0]
        assert profile["marks"][1][0]["own"] == pytest.approx([8.72, 10, 11.28], abs=0.03)


def test_users_text_stays_text():
    name, level = '<b title="x">$a$ & co</b>', "</td><i>\nnew\x1b line"
    labels = np.repeat([0, 1], 50)
    flags = np.ones(1, bool)
    profile = _profile.of_rows(
        labels[:, None] * 1.0, labels, np.array([50, 50]), flags, flags, ~flags
    )[1]
    layout = Layout(1, {0: Reading("label", "object", [level, "東京"])}, [name])
    description = Description(profile, layout, labels, 4)
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(description._repr_html_())
    assert tags == {"table", "caption", "thead", "tbody", "tr", "th", "td"}
    assert name in texts and "</td><i> new line" in texts
    _, first, second = str(description).splitlines()
    assert len(first) == len(second) + len("東京")


@pytest.mark.parametrize(
    ("values", "reading", "texts"),
    [
        ([1234.5678, 0.012345, 98765.4], NUMBER, ["1235", "0.0123", "98,765"]),
        ([1e9 + 0.12, 1e9 + 0.9], NUMBER, ["1,000,000,000.12", "1,000,000,000.9"]),
        ([-1e-200, np.nan, 0, 2007], NUMBER, ["-1e-200", "", "0", "2007"]),
        ([0, 86_400], Reading("time", "datetime64[us]"), ["1970-01-01", "1970-01-02"]),
        ([3601], Reading("time", "datetime64[s]", zone="CET"), ["1970-01-01 01:00 UTC"]),
        ([5400, 36_000], Reading("time", "timedelta64[ns]"), ["1.5 h", "10 h"]),
    ],
)
def test_values_have_the_digits_that_tell_them_apart(values, reading, texts):
    assert _wording.scale(values, reading) == texts


def test_max_columns(customers):
    assert [len(own) for own in customers[0].describe(1).columns] == [1, 1, 1]
    for wrong in (0, 13, 1.5, "all"):
        with pytest.raises((TypeError, ValueError), match="max_columns"):
            customers[0].describe(wrong)
    with pytest.raises(NotFittedError):
        DirichletProcessMixture().describe()
