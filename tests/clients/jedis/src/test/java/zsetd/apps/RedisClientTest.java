package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.resps.Tuple;

class RedisClientTest extends TestServer {
  @Test
  void showsTheTopOfABoardOverResp3() {
    // Asked for by name, because the default falls back to RESP2 when HELLO fails.
    var config = DefaultJedisClientConfig.builder().resp3().password(PASSWORD).build();
    try (var client = RedisClient.builder().hostAndPort(HOST, port).clientConfig(config).build()) {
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
}
