package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisDataException;

/** Pipelines and transactions. */
class BatchTest extends TestServer {
  @Test
  void aPipelineLoadsASeason() {
    try (Jedis jedis = pool.getResource()) {
      Pipeline pipeline = jedis.pipelined();
      for (int i = 0; i < 1000; i++) {
        pipeline.zadd("board", i, "p" + i);
        pipeline.hset("player:p" + i, "nickname", "Zoë " + i);
      }
      var top = pipeline.zrevrange("board", 0, 1);
      var profile = pipeline.hgetAll("player:p999");
      pipeline.sync();

      assertEquals(List.of("p999", "p998"), List.copyOf(top.get()));
      assertEquals(Map.of("nickname", "Zoë 999"), profile.get());
    }
  }

  @Test
  void aGiftIsSentAgainAfterARivalsWrite() {
    try (Jedis jedis = pool.getResource(); Jedis rival = pool.getResource()) {
      jedis.zadd("board", 100, "ann");

      jedis.watch("board");
      rival.zincrby("board", 20, "ann");
      assertNull(give(jedis, 50));

      jedis.watch("board");
      assertEquals(List.of(70.0, 50.0), give(jedis, 50));
    }
  }

  @Test
  void oneErrorLeavesTheRestOfATransactionStanding() {
    try (Jedis jedis = pool.getResource()) {
      Transaction transaction = jedis.multi();
      transaction.set("season", "winter");
      var mistake = transaction.zincrby("season", 1, "ann");
      var score = transaction.zincrby("board", 1, "ann");
      transaction.exec();

      String error = assertThrows(JedisDataException.class, mistake::get).getMessage();
      assertTrue(error.startsWith("WRONGTYPE"), error);
      assertEquals(1.0, score.get());
    }
  }

  private static List<Object> give(Jedis jedis, double points) {
    Transaction transaction = jedis.multi();
    transaction.zincrby("board", -points, "ann");
    transaction.zincrby("board", points, "bob");
    return transaction.exec();
  }
}
