package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;

/** Run by tests/clients/twemproxy. Its name keeps it out of other runs. */
class RedisClientBehindProxy {
  @Test
  void worksWithNoHandshake() {
    int port = Integer.parseInt(System.getenv("BASE_PORT"));
    var config =
        DefaultJedisClientConfig.builder()
            .serverDefaultProtocol()
            .clientSetInfoConfig(ClientSetInfoConfig.DISABLED)
            .build();
    try (var client =
        RedisClient.builder().hostAndPort("127.0.0.1", port).clientConfig(config).build()) {
      client.zadd("weekly:jedis", 5, "ann");
      client.zadd("weekly:jedis", 5, "bob");
      assertEquals(List.of("ann", "bob"), client.zrevrange("weekly:jedis", 0, -1));
    }
  }
}
