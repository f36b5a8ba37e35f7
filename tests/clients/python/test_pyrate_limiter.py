from pyrate_limiter import Duration, Limiter, Rate, RateItem, RedisBucket

NOW = 1_760_000_000_123


def test_two_limiters_share_one_allowance(redis):
    def limiter():
        return Limiter(RedisBucket.init([Rate(3, Duration.HOUR)], redis, "calls"))

    with limiter() as first, limiter() as second:
        granted = [each.try_acquire("ann", blocking=False) for each in [first, second] * 2]
    assert granted == [True, True, True, False]


def test_the_window_slides(redis):
    bucket = RedisBucket.init([Rate(2, Duration.SECOND)], redis, "calls")

    def admits(millis):
        return bucket.put(RateItem("ann", NOW + millis))

    assert admits(0)
    assert admits(600)
    assert not admits(900)
    assert admits(1100)
    assert not admits(1500)

    assert bucket.leak(NOW + 1700) == 2
    assert bucket.count() == 1
    assert bucket.peek(0).timestamp == NOW + 1100


def test_a_heavy_call_takes_many_permits(redis):
    bucket = RedisBucket.init([Rate(3000, Duration.MINUTE)], redis, "calls")
    assert bucket.put(RateItem("upload", NOW, weight=2500))
    assert not bucket.put(RateItem("upload", NOW, weight=501))
    assert bucket.count() == 2500
