import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal import Baskets, InputError, Recommender, ShoalWarning
from shoal.association.recommending.partners import DOUBT
from shoal.association.recommending.votes import POWER
from tests.association.oracles import basket_lists, holding, letters


def naive_strengths(baskets, min_count):
    lengths = [len(set(basket)) for basket in baskets]
    mean_length = sum(lengths) / sum(map(bool, lengths))
    holders = {item: holding(baskets, [item]) for item in set().union(*baskets)}

    def weight(numbers):
        return sum(mean_length / lengths[number] for number in numbers)

    return {
        (x, y): weight(holders[x] & holders[y]) / (weight(holders[x]) + DOUBT)
        for x in holders
        for y in holders
        if x != y and len(holders[x] & holders[y]) >= min_count
    }


@given(basket_lists.filter(any), st.integers(1, 3), st.integers(1, 9), st.data())
def test_equals_brute_force(baskets, min_count, n, data):
    items = sorted(set().union(*baskets))
    cart = set(data.draw(st.lists(st.sampled_from(items), max_size=4)))
    strengths = naive_strengths(baskets, min_count)
    votes = {y: [strengths.get((x, y), 0) for x in cart] for y in items if y not in cart}
    scores = {y: sum(v**POWER for v in own) ** (1 / POWER) for y, own in votes.items() if any(own)}
    picks = Recommender(min_count=min_count).fit(baskets).recommend(cart, n).to_polars()
    assert picks["score"].to_list() == pytest.approx(sorted(scores.values(), reverse=True)[:n])
    for y, score, (x,), count, _, confidence, lift, _ in picks.rows():
        assert score == pytest.approx(scores[y])
        assert strengths[x, y] == pytest.approx(max(votes[y]))
        assert count == len(holding(baskets, [x, y]))
        assert confidence == count / len(holding(baskets, [x]))
        assert lift == pytest.approx(confidence * len(baskets) / len(holding(baskets, [y])))


def test_an_item_comes_once_and_never_from_the_cart():
    picks = Recommender().fit(letters("ac", "bc", "abc")).recommend(["a", "b", "a"])
    assert picks.to_polars()["item"].to_list() == ["c"]
    assert repr(picks).startswith("1 recommendation from 3 baskets\nitem")


def test_each_item_keeps_its_strongest_rules(shop):
    every, few = (
        Recommender(max_rules=most).fit(shop).recommend(7, 400).to_polars() for most in (None, 6)
    )
    assert len(every) > 100
    assert few.equals(every.head(6))


def test_many_carts_get_what_each_would_alone_whatever_the_threads(shop):
    one, many = (Recommender(n_jobs=n_jobs).fit(shop) for n_jobs in (1, 8))
    picks = one.recommend_many(shop, 3).to_polars()
    assert many.recommend_many(shop, 3).to_polars().equals(picks)
    for number, cart in enumerate(shop[:20]):
        own = picks.filter(pl.col("cart") == number)
        assert own["rank"].to_list() == ([1, 2, 3] if cart else [])
        assert own.drop("cart", "rank").equals(one.recommend(cart[::-1], 3).to_polars())


def test_unknown_items_are_left_out_with_a_warning():
    recommender = Recommender().fit([["tea", "milk"]])
    with pytest.warns(ShoalWarning, match="1 item that no basket had: Milk. Did you mean 'milk'"):
        assert recommender.recommend(["Milk", "tea"]).to_polars()["item"].to_list() == ["milk"]


def test_a_number_finds_the_id_that_a_file_holds_as_text():
    assert Recommender().fit([["7", "8"]]).recommend(7).to_polars()["item"].to_list() == ["8"]


@pytest.mark.parametrize("baskets", [[], [[]], letters("ab")])
def test_an_empty_cart_gets_an_empty_table(baskets):
    assert Recommender().fit(baskets).recommend([]).to_polars().shape == (0, 8)


def test_misuse_is_named():
    with pytest.raises(InputError, match="Call fit"):
        Recommender().recommend("a")
    with pytest.raises(InputError, match="`n` must be"):
        Recommender().fit(letters("ab")).recommend("a", 0)
    with pytest.raises(InputError, match="`min_count` must be"):
        Recommender(min_count=0)


def test_a_cart_names_the_items_of_a_file_in_any_case_or_by_their_codes(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("order,code,name\n1,A1,Pasta\n1,B2,Sauce\n2,A1,Pasta\n2,C3,Wine\n2,B2,Sauce\n")
    recommender = Recommender().fit(Baskets.read(path, basket="order", item="code", names="name"))
    expected = list(recommender.recommend("Pasta"))
    assert [row["item"] for row in expected] == ["Sauce", "Wine"]
    for cart in ["pasta"], ["a1"], ["A1", "PASTA", "Pasta"]:
        assert list(recommender.recommend(cart)) == expected
