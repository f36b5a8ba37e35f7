package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.exceptions.JedisException;

/** Run by tests/clients/sentinel, which kills the primary. Its name keeps it out of other runs. */
class SentinelFailover {
  private static final String BOARD = "weekly:jedis";
  private static final int WRITES_AFTER_FAILOVER = 100;

  @Test
  @Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void confirmedWritesKeepTheirOrderAcrossAFailover() throws InterruptedException {
    Set<String> sentinels = Set.of(System.getenv("SENTINELS").split(","));
    try (JedisSentinelPool pool = new JedisSentinelPool("boards", sentinels)) {
      var firstPrimary = pool.getCurrentHostMaster();
      List<String> confirmed = new ArrayList<>();
      for (int n = 0, sinceFailover = 0; sinceFailover < WRITES_AFTER_FAILOVER; n++) {
        // Ascending names with one score: a plain sorted set would list them in reverse.
        String member = String.format("p%07d", n);
        boolean hasFailedOver = !pool.getCurrentHostMaster().equals(firstPrimary);
        try (Jedis jedis = pool.getResource()) {
          jedis.zadd(BOARD, 7, member);
          if (jedis.waitReplicas(1, 1000) > 0) {
            confirmed.add(member);
            sinceFailover += hasFailedOver ? 1 : 0;
          }
        } catch (JedisException duringFailover) {
          Thread.sleep(50);
        }
      }

      assertTrue(confirmed.size() > WRITES_AFTER_FAILOVER);
      try (Jedis jedis = pool.getResource()) {
        List<String> listed = new ArrayList<>(jedis.zrevrange(BOARD, 0, -1));
        // A write that wasn't confirmed may or may not be there.
        listed.retainAll(new HashSet<>(confirmed));
        assertEquals(confirmed, listed);
      }
    }
  }
}
