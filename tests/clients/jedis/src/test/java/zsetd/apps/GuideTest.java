package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** The Java of docs/guide.md. `cargo test` checks that the two texts match. */
class GuideTest extends TestServer {
  static Object call(Jedis jedis, String... words) {
    return jedis.eval("return redis.call(unpack(ARGV))", 0, words);
  }

  static Object call(Jedis jedis, String fixedLine) {
    return call(jedis, fixedLine.split(" "));
  }

  @Test
  void showsALikeBoardWithProfiles() {
    try (Jedis jedis = pool.getResource()) {
      call(jedis, "ZBOARD DEFINE likes HIGH");
      jedis.hset("user:ann", "name", "Ann");
      call(jedis, "ZSUBMIT likes ann 1 ONCE like:17");
      call(jedis, "ZSUBMIT likes ann 1 ONCE like:17");
      var screen = call(jedis, "ZSTANDINGS likes CUTOFF (0 PROFILE user:* 1 name SCREEN ann");
      var ann = List.of(1L, "ann", "1", List.of("Ann"));
      assertEquals(Arrays.asList("rows", List.of(ann), "me", ann, "total", 1L, "next", null), screen);
    }
  }

  @Test
  void runsASeasonAndRemovesACheater() {
    try (Jedis jedis = pool.getResource()) {
      call(jedis, "ZBOARD DEFINE laps:* LOW BEST EVERY MONTH KEEP 12 ZONE Europe/Berlin");
      call(jedis, "ZSUBMIT laps:monza ann 81.5");
      call(jedis, "ZSUBMIT laps:monza bob 62.5");
      call(jedis, "ZSUBMIT laps:monza ann 83");
      var month = call(jedis, "ZSTANDINGS laps:monza PERIOD MONTH");
      assertEquals(List.of(List.of(1L, "bob", "62.5"), List.of(2L, "ann", "81.5")), month);

      // Bob has cheated.
      assertEquals(2L, call(jedis, "ZWITHDRAW laps:monza bob"));
      assertEquals(0L, jedis.zrank("laps:monza", "ann"));
    }
  }

  @Test
  void findsTrendingPosts() {
    try (Jedis jedis = pool.getResource()) {
      call(jedis, "ZBOARD DEFINE views HIGH ROLLING 86400 3600");
      call(jedis, "ZSUBMIT views post:1 900 AT 1700000000000");
      call(jedis, "ZSUBMIT views post:2 5");
      var trending = call(jedis, "ZSTANDINGS views PERIOD ROLLING");
      assertEquals(List.of(List.of(1L, "post:2", "5")), trending);
    }
  }

  @Test
  void suggestsWhomToFollow() {
    try (Jedis jedis = pool.getResource()) {
      jedis.sadd("user:eve:following", "bob");
      jedis.sadd("user:bob:following", "ann", "dan");
      jedis.sadd("user:eve:blocked", "dan");
      var suggested = call(jedis, "ZSUGGEST user: eve SUFFIX :following EXCEPT user:eve:blocked");
      assertEquals(List.of(List.of("ann", 1L)), suggested);
    }
  }

  @Test
  void ranksByThreeFields() {
    try (Jedis jedis = pool.getResource()) {
      call(jedis, "ZBOARD DEFINE puzzle:* HIGH THEN LOW THEN LOW");
      call(jedis, "ZADD puzzle:7 120#31#5400 ann 120#28#9100 bob");
      var best = call(jedis, "ZSTANDINGS puzzle:7 COUNT 1");
      assertEquals(List.of(List.of(1L, "bob", "120#28#9100")), best);
      assertEquals(120.0, jedis.zscore("puzzle:7", "bob"));

      // Jedis spells these as 5.0 and 1.0E10.
      jedis.zadd("puzzle:7", 5, "cat");
      assertEquals(10_000_000_005.0, jedis.zincrby("puzzle:7", 1e10, "cat"));
    }
  }

  /** FLUSHALL would leave the definitions to the other tests. */
  @AfterEach
  void dropTheBoards() {
    try (Jedis jedis = pool.getResource()) {
      jedis.flushAll();
      for (String pattern : List.of("likes", "laps:*", "views", "puzzle:*")) {
        call(jedis, "ZBOARD", "DROP", pattern);
      }
    }
  }
}
