package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** The README's leaderboard. */
class QuickStartTest extends TestServer {
  @Test
  void showsTheTopOfABoard() {
    try (Jedis jedis = new Jedis(HOST, PORT)) {
      if (PASSWORD != null) {
        jedis.auth(PASSWORD);
      }
      jedis.zadd("board", 120, "ann");
      jedis.zincrby("board", 125, "bob");
      var top = jedis.zrevrangeWithScores("board", 0, 9);

      assertEquals(
          List.of("bob 125.0", "ann 120.0"),
          top.stream().map(row -> row.getElement() + " " + row.getScore()).toList());
    }
  }
}
