from concurrent.futures import ThreadPoolExecutor

TAKE_DUE_JOBS = """
local due = redis.call('ZRANGE', KEYS[1], '-inf', ARGV[1], 'BYSCORE')
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', ARGV[1])
for _, job in ipairs(due) do redis.call('ZADD', KEYS[2], ARGV[1], job) end
return #due
"""


def test_a_pipeline_loads_a_board_and_its_profiles(redis):
    pipeline = redis.pipeline()
    for i in range(1000):
        pipeline.zadd("board", {f"p{i}": i / 2})
        pipeline.hset(f"player:p{i}", mapping={"nickname": f"Zoë {i}", "level": i})
    assert pipeline.execute() == [1, 2] * 1000

    top = redis.zrevrange("board", 0, 1, withscores=True)
    assert top == [(b"p999", 499.5), (b"p998", 499.0)]
    assert redis.hgetall("player:p7") == {b"nickname": "Zoë 7".encode(), b"level": b"7"}
    assert len(dict(redis.zscan_iter("board"))) == 1000


def test_a_transaction_runs_again_after_a_rivals_write(redis):
    redis.zadd("board", {"ann": 100})
    seen = []

    def give_half(pipeline):
        points = pipeline.zscore("board", "ann")
        if not seen:
            redis.zincrby("board", 20, "ann")
        seen.append(points)
        pipeline.multi()
        pipeline.zincrby("board", -points / 2, "ann")
        pipeline.zincrby("board", points / 2, "bob")

    assert redis.transaction(give_half, "board") == [60, 60]
    assert seen == [100, 120]


def test_a_script_hands_a_due_job_to_a_waiting_worker(redis):
    redis.zadd("delayed", {"mail": 1000, "report": 2000})
    take_due_jobs = redis.register_script(TAKE_DUE_JOBS)
    with ThreadPoolExecutor() as workers:
        job = workers.submit(redis.bzpopmin, "ready", 20)
        while not job.done() and redis.info("clients")["blocked_clients"] == 0:
            pass
        assert take_due_jobs(keys=["delayed", "ready"], args=[1500]) == 1
        assert tuple(job.result()) == (b"ready", b"mail", 1500)
    assert redis.bzpopmin("ready", 0.01) is None
    assert redis.zrange("delayed", 0, -1) == [b"report"]


def test_a_subscriber_hears_of_a_new_leader(redis):
    with redis.pubsub() as news:
        news.psubscribe("leader:*")
        assert news.get_message(timeout=20)["type"] == "psubscribe"
        assert redis.publish("leader:weekly", "ann") == 1
        message = news.get_message(timeout=20)
        assert (message["channel"], message["data"]) == (b"leader:weekly", b"ann")


def test_a_lock_has_one_holder(redis):
    with redis.lock("season", timeout=60) as lock:
        assert not redis.lock("season").acquire(blocking=False)
        assert lock.extend(600)
        assert redis.ttl("season") > 60
    assert not redis.exists("season")
