package zsetd.apps;

import java.util.List;
import java.util.UUID;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** Who follows whom, as two sorted sets per user, scored by epoch milliseconds. */
final class FollowGraph {
  enum Relation { NONE, FOLLOWS, FAN, MUTUAL }

  private final JedisPool pool;

  FollowGraph(JedisPool pool) {
    this.pool = pool;
  }

  /** Follows {@code other}, or unfollows if already following. Returns the new state. */
  boolean toggle(String user, String other, long epochMillis) {
    try (Jedis jedis = pool.getResource()) {
      if (jedis.zrank(followingKey(user), other) == null) {
        jedis.zadd(followingKey(user), epochMillis, other);
        jedis.zadd(fansKey(other), epochMillis, user);
        return true;
      }
      jedis.zrem(followingKey(user), other);
      jedis.zrem(fansKey(other), user);
      return false;
    }
  }

  /** FAN means that {@code other} is a fan of {@code user}. */
  Relation relation(String user, String other) {
    try (Jedis jedis = pool.getResource()) {
      boolean follows = jedis.zrank(followingKey(user), other) != null;
      boolean fan = jedis.zrank(fansKey(user), other) != null;
      if (follows) {
        return fan ? Relation.MUTUAL : Relation.FOLLOWS;
      }
      return fan ? Relation.FAN : Relation.NONE;
    }
  }

  List<String> following(String user) {
    return newestFirst(followingKey(user));
  }

  List<String> fans(String user) {
    return newestFirst(fansKey(user));
  }

  /** Those whom both follow, ordered by the sum of the two follow times. */
  List<String> commonFollowing(String user, String other) {
    String scratch = "COMMON_" + UUID.randomUUID();
    try (Jedis jedis = pool.getResource()) {
      jedis.zinterstore(scratch, followingKey(user), followingKey(other));
      List<String> common = List.copyOf(jedis.zrange(scratch, 0, -1));
      jedis.del(scratch);
      return common;
    }
  }

  private List<String> newestFirst(String key) {
    try (Jedis jedis = pool.getResource()) {
      return List.copyOf(jedis.zrevrange(key, 0, -1));
    }
  }

  private static String followingKey(String user) {
    return "FOLLOWING_" + user;
  }

  private static String fansKey(String user) {
    return "FANS_" + user;
  }
}
