package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.util.SafeEncoder;

/** The part of docs/guide.md that Jedis 2.9 can't compile. */
class SendCommandTest extends TestServer {
  @Test
  void sendsStandingsByName() {
    try (Jedis jedis = pool.getResource()) {
      jedis.zadd("likes", 150, "ann");
      jedis.zadd("likes", 120, "bob");
      var rows = (List<?>) jedis.sendCommand(() -> SafeEncoder.encode("ZSTANDINGS"), "likes");
      var first = (List<?>) rows.get(0);
      assertEquals("ann", SafeEncoder.encode((byte[]) first.get(1)));
    }
  }
}
