from fairpromote_tutorial import MISSED_RATE, DropProxies, Scorecard

from fairpromote.testing import check_metric, check_mitigation, check_predictor


def test_scorecard():
    check_predictor(Scorecard, {"most_points": 10})


def test_drop_proxies():
    check_mitigation(DropProxies)


def test_missed_rate():
    check_metric(MISSED_RATE)
