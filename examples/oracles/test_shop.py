import shop


def test_no_refund() -> None:
    assert shop.total(-3) >= 0
