package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class PackedScoreTest extends TestServer {
  private static final long NOW = 1_760_000_000L;

  @Test
  void theEarlierOfTwoEqualsWinsAsIntegers() {
    try (Jedis jedis = pool.getResource()) {
      jedis.zadd("board", PackedScore.asInteger(179_821, NOW), "early");
      jedis.zadd("board", PackedScore.asInteger(179_821, NOW + 1), "late");
      jedis.zadd("board", PackedScore.asInteger(179_822, NOW + 2), "best");
      assertEquals(List.of("best", "early", "late"), List.copyOf(jedis.zrevrange("board", 0, -1)));
      assertEquals(1_798_218_239_999_999.0, jedis.zscore("board", "early"));
    }
  }

  @Test
  void theEarlierOfTwoEqualsWinsAsFractions() {
    try (Jedis jedis = pool.getResource()) {
      jedis.zadd("board", PackedScore.asFraction(179_821, NOW), "early");
      jedis.zadd("board", PackedScore.asFraction(179_821, NOW + 1), "late");
      jedis.zadd("board", PackedScore.asFraction(179_822, NOW + 2), "best");
      assertEquals(List.of("best", "early", "late"), List.copyOf(jedis.zrevrange("board", 0, -1)));
      assertEquals(179_821.823_999_999_9, jedis.zscore("board", "early"));
    }
  }

  @Test
  void everyScoreComesBackAsTheSameDouble() {
    Random random = new Random(1);
    Map<String, Double> sent = new HashMap<>();
    for (int i = 0; i < 1000; i++) {
      // Shifted so that short scores are as common as those of 16 digits.
      long points = random.nextInt(900_000) >> random.nextInt(20);
      long time = NOW + random.nextInt(100_000_000);
      sent.put("integer" + i, PackedScore.asInteger(points, time));
      sent.put("fraction" + i, PackedScore.asFraction(points, time));
    }
    Map<String, Double> received = new HashMap<>();
    try (Jedis jedis = pool.getResource()) {
      sent.forEach((member, score) -> {
        jedis.zadd("board", score, member);
        assertEquals(score, jedis.zscore("board", member), member);
      });
      for (var tuple : jedis.zrevrangeWithScores("board", 0, -1)) {
        received.put(tuple.getElement(), tuple.getScore());
      }
    }
    assertEquals(sent, received);
  }
}
