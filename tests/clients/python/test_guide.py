import os
import re
from pathlib import Path

from redis import Redis

GUIDE = Path(__file__).parents[3] / "docs" / "guide.md"


def test_the_python_of_the_guide_runs(redis):
    [recipes] = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), flags=re.DOTALL)
    port, password = int(os.environ["TEST_PORT"]), os.environ.get("TEST_PASSWORD")
    with Redis("127.0.0.1", port, password=password, protocol=3, decode_responses=True) as db:
        exec(recipes, {"db": db})  # noqa: S102 (our own page)
    patterns = [row[0] for row in redis.execute_command("ZBOARD", "LIST")]
    assert sorted(patterns) == [b"laps:*", b"likes", b"views"]
    for pattern in patterns:
        redis.execute_command("ZBOARD", "DROP", pattern)
