package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.exceptions.JedisException;
import zsetd.apps.FollowGraph.Relation;

class FollowGraphTest extends TestServer {
  private static final long NOW = 1_760_000_000_123L;

  private FollowGraph graph;

  @BeforeEach
  void createGraph() {
    graph = new FollowGraph(pool);
  }

  @Test
  void relationTracksEachFollowAndUnfollow() {
    assertEquals(Relation.NONE, graph.relation("ann", "bob"));

    assertTrue(graph.toggle("ann", "bob", NOW));
    assertEquals(Relation.FOLLOWS, graph.relation("ann", "bob"));
    assertEquals(Relation.FAN, graph.relation("bob", "ann"));

    assertTrue(graph.toggle("bob", "ann", NOW + 1));
    assertEquals(Relation.MUTUAL, graph.relation("ann", "bob"));

    assertFalse(graph.toggle("ann", "bob", NOW + 2));
    assertEquals(Relation.FAN, graph.relation("ann", "bob"));
    assertEquals(Set.of("FOLLOWING_bob", "FANS_ann"), keys());
  }

  @Test
  void listsAreNewestFirst() {
    graph.toggle("ann", "cat", NOW);
    graph.toggle("ann", "bob", NOW + 1);
    graph.toggle("ann", "zoë", NOW + 2);
    graph.toggle("zoë", "bob", NOW);
    assertEquals(List.of("zoë", "bob", "cat"), graph.following("ann"));
    assertEquals(List.of("ann", "zoë"), graph.fans("bob"));
    assertEquals(List.of(), graph.fans("ann"));

    graph.toggle("ann", "cat", NOW + 3);
    graph.toggle("ann", "cat", NOW + 4);
    assertEquals(List.of("cat", "zoë", "bob"), graph.following("ann"));
    try (Jedis jedis = pool.getResource()) {
      assertEquals(1_760_000_000_127.0, jedis.zscore("FANS_cat", "ann"));
    }
  }

  @Test
  void commonFollowingLeavesNoKeyBehind() {
    graph.toggle("ann", "cat", NOW + 1);
    graph.toggle("ann", "dan", NOW + 2);
    graph.toggle("ann", "eve", NOW + 3);
    graph.toggle("bob", "dan", NOW + 4);
    graph.toggle("bob", "cat", NOW + 9);
    Set<String> before = keys();

    assertEquals(List.of("dan", "cat"), graph.commonFollowing("ann", "bob"));
    assertEquals(List.of(), graph.commonFollowing("ann", "nobody"));
    assertEquals(before, keys());
  }

  @Test
  void manyFansComeAndGoOverSeveralConnections() {
    int count = 2000;
    IntStream.range(0, count).parallel().forEach(i -> graph.toggle("fan" + i, "star", NOW + i));
    IntStream.range(0, count).parallel().filter(i -> i % 3 == 0)
        .forEach(i -> graph.toggle("fan" + i, "star", NOW + count));

    List<String> expected = new ArrayList<>();
    for (int i = count - 1; i >= 0; i--) {
      if (i % 3 != 0) {
        expected.add("fan" + i);
      }
    }
    assertEquals(expected, graph.fans("star"));
  }

  @Test
  void borrowingReusesTheConnection() {
    // A wrong answer to the pool's PING would be hidden by a silent reconnect.
    try (Jedis jedis = pool.getResource()) {
      jedis.clientSetname("first");
    }
    try (Jedis jedis = pool.getResource()) {
      assertEquals("first", jedis.clientGetname());
    }
  }

  @Test
  void aWrongPasswordIsRefused() {
    assumeTrue(PASSWORD != null);
    try (JedisPool strangers = newPool("wrong")) {
      Throwable error = assertThrows(
          JedisException.class, () -> new FollowGraph(strangers).toggle("ann", "bob", NOW));
      // Older pools wrap the server's error.
      while (error.getCause() != null) {
        error = error.getCause();
      }
      assertEquals(
          "WRONGPASS invalid username-password pair or user is disabled.", error.getMessage());
    }
    assertEquals(Set.of(), keys());
  }

  private Set<String> keys() {
    try (Jedis jedis = pool.getResource()) {
      return Set.copyOf(jedis.keys("*"));
    }
  }
}
