from hypothesis import given, settings
from hypothesis import strategies as st

from fairpromote.tables.text import as_text, text_ranks


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.one_of(
        st.lists(st.text("01\0aé", max_size=5), min_size=1),
        st.lists(st.integers(0, 10**12).map("EMP-{}".format), min_size=1),
        st.lists(st.text(max_size=40), min_size=1),
    )
)
def test_ranks_are_those_of_sorting_the_bytes(texts):
    order = sorted(set(texts), key=str.encode)
    assert text_ranks(as_text(["cut off", *texts])[1:]).tolist() == [order.index(text) for text in texts]
