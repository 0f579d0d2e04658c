"""How much of a randomised method's choice is left to chance."""

from fairpromote import Floats

_CERTAIN = 1e-6


def lottery_share(chance: Floats) -> dict[str, float]:
    """For `details`, from each person's chance of a seat: the share of the seats that go by a draw."""
    drawn = (chance > _CERTAIN) & (chance < 1 - _CERTAIN)
    return {"lottery_share": float(chance[drawn].sum() / max(chance.sum(), _CERTAIN))}
