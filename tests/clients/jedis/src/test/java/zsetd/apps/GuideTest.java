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

  @Test
  void ranksByThreeFields() {
    try (Jedis jedis = pool.getResource()) {
      call(jedis, "ZBOARD", "DEFINE", "puzzle:*", "HIGH", "THEN", "LOW", "THEN", "LOW");
      call(jedis, "ZADD", "puzzle:7", "120#31#5400", "ann", "120#28#9100", "bob");
      Object best = call(jedis, "ZSTANDINGS", "puzzle:7", "COUNT", "1");
      assertEquals(List.of(List.of(1L, "bob", "120#28#9100")), best);
      assertEquals(120.0, jedis.zscore("puzzle:7", "bob"));

      // Jedis spells these as 5.0 and 1.0E10.
      jedis.zadd("puzzle:7", 5, "cat");
      assertEquals(10_000_000_005.0, jedis.zincrby("puzzle:7", 1e10, "cat"));
      jedis.del("puzzle:7");
      call(jedis, "ZBOARD", "DROP", "puzzle:*");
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
