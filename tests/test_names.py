import pytest

from fairpromote.names import find_name


@pytest.mark.parametrize("typed", ["F × Gen X", "f x gen x", "F * GEN X", " f×gen  x ", "f*gen x"])
def test_an_intersection_may_be_typed_with_any_cross(typed):
    assert find_name(typed, ["F × Gen Z", "F × Gen X", "X × Gen X"]) == "F × Gen X"


def test_the_closest_spelling_wins():
    assert find_name("a x b", ["a × b", "a x b"]) == "a x b"
    assert find_name("1", ["yes", "1"]) == "1"
    assert find_name("true x f", ["no × f", "Yes × f"]) == "Yes × f"


def test_the_order_of_parts_counts_unless_told():
    assert find_name("no x yes", ["yes × no"]) is None
    assert find_name("race * sex", ["sex", "sex × race"], any_order=True) == "sex × race"
