package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** The Java of docs/guide.md. `cargo test` checks that the two texts match. */
class GuideTest extends TestServer {
  static Object call(Jedis jedis, String... words) {
    return jedis.eval("return redis.call(unpack(ARGV))", 0, words);
  }

  @Test
  void buildsALeaderboardAndAFollowGraph() {
    try (Jedis jedis = pool.getResource()) {
      call(jedis, "ZBOARD", "DEFINE", "weekly:*", "HIGH");
      jedis.zincrby("weekly:12", 150, "ann");
      jedis.zincrby("weekly:12", 120, "bob");
      jedis.zincrby("weekly:12", 120, "cat");
      Object top = call(jedis, "ZSTANDINGS", "weekly:12", "COUNT", "2");
      assertEquals(List.of(List.of(1L, "ann", "150"), List.of(2L, "bob", "120")), top);

      jedis.zadd("follows:cat", 1001, "bob");
      jedis.zadd("follows:bob", 1002, "ann");
      assertEquals(List.of(List.of("ann", 1L)), call(jedis, "ZSUGGEST", "follows:", "cat"));

      Object friends = call(jedis, "ZSTANDINGS", "weekly:12", "AMONG", "follows:cat", "INCLUDE", "cat");
      assertEquals(List.of(List.of(1L, "bob", "120"), List.of(2L, "cat", "120")), friends);
    }
  }

  /** FLUSHALL would leave the definition to the other tests. */
  @AfterEach
  void dropTheBoard() {
    try (Jedis jedis = pool.getResource()) {
      call(jedis, "ZBOARD", "DROP", "weekly:*");
    }
  }
}
