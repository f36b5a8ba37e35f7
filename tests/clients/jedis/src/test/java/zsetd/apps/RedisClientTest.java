package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.resps.Tuple;

class RedisClientTest extends TestServer {
  @Test
  void showsTheTopOfABoardOverResp3() {
    // Asked for by name, because the default falls back to RESP2 when HELLO fails.
    var config = DefaultJedisClientConfig.builder().resp3().password(PASSWORD).build();
    try (var client = RedisClient.builder().hostAndPort(HOST, PORT).clientConfig(config).build()) {
      assertEquals(1, client.zadd("board", 120, "ann"));
      assertEquals(1, client.zadd("board", 95, "bob"));
      assertEquals(125.5, client.zincrby("board", 30.5, "bob"));
      assertEquals(
          List.of(new Tuple("bob", 125.5), new Tuple("ann", 120.0)),
          client.zrevrangeWithScores("board", 0, 9));
      assertEquals(1, client.zrevrank("board", "ann"));
      assertNull(client.zscore("board", "cat"));
    }
  }

  @Test
  void pipelinesAndTransactsWithDefaultSettings() {
    var config = DefaultJedisClientConfig.builder().password(PASSWORD).build();
    try (var client = RedisClient.builder().hostAndPort(HOST, PORT).clientConfig(config).build()) {
      try (var pipeline = client.pipelined()) {
        pipeline.zadd("board", 120, "ann");
        pipeline.hset("player:ann", "nickname", "Zoë");
        var profile = pipeline.hgetAll("player:ann");
        pipeline.sync();
        assertEquals(Map.of("nickname", "Zoë"), profile.get());
      }
      try (var transaction = client.multi()) {
        transaction.zincrby("board", -20.5, "ann");
        transaction.zincrby("board", 20.5, "bob");
        assertEquals(List.of(99.5, 20.5), transaction.exec());
      }
    }
  }
}
