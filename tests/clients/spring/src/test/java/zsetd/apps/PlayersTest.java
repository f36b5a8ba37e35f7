package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static zsetd.apps.Players.BOARD;
import static zsetd.apps.Players.PLACES;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.data.geo.Metrics;
import org.springframework.data.geo.Point;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import zsetd.apps.Players.Neighbour;
import zsetd.apps.Players.Row;

class PlayersTest {
  private static LettuceConnectionFactory connections;

  private final StringRedisTemplate redis = new StringRedisTemplate(connections);
  private final Players players = new Players(redis);

  @BeforeAll
  static void connect() {
    int port = Integer.parseInt(System.getenv("TEST_PORT"));
    var server = new RedisStandaloneConfiguration("127.0.0.1", port);
    server.setPassword(System.getenv("TEST_PASSWORD"));
    connections = new LettuceConnectionFactory(server);
    connections.start();
  }

  @AfterAll
  static void disconnect() {
    connections.destroy();
  }

  @BeforeEach
  void joinThreePlayers() {
    try (var connection = connections.getConnection()) {
      connection.serverCommands().flushAll();
    }
    players.join("ann", "Zoë", "fox.png", new Point(2.3522, 48.8566));
    players.join("bob", "小明", "owl.png", new Point(2.1301, 48.8014));
    players.join("cat", "Cat", "cat.png", new Point(-0.1276, 51.5072));
  }

  @Test
  void likesMovePlayersUpAndDownTheBoard() {
    players.toggleLike("dan", "ann");
    players.toggleLike("dan", "bob");
    assertEquals(2, players.toggleLike("eve", "ann"));
    assertEquals(
        List.of(new Row(1, "Zoë", "fox.png", 2), new Row(2, "小明", "owl.png", 1)), players.top(10));

    players.toggleLike("eve", "bob");
    assertEquals(1, players.toggleLike("eve", "ann"));
    assertEquals(List.of(new Row(1, "小明", "owl.png", 2)), players.top(1));
    assertEquals(Optional.of(new Row(2, "Zoë", "fox.png", 1)), players.standing("ann"));
    assertEquals(Optional.empty(), players.standing("cat"));
  }

  @Test
  void playersNearbyComeNearestFirst() {
    var bob = new Neighbour("bob", 17.3826);
    var cat = new Neighbour("cat", 343.6268);
    assertEquals(List.of(), players.near("ann", 10));
    assertEquals(List.of(bob), players.near("ann", 50));
    assertEquals(List.of(bob, cat), players.near("ann", 500));

    var places = redis.opsForGeo();
    var distance = places.distance(PLACES, "ann", "cat", Metrics.KILOMETERS);
    assertEquals(cat.kilometres(), distance.getValue());
    assertEquals(51.5072, places.position(PLACES, "cat").get(0).getY(), 1e-5);
  }

  @Test
  void aPipelineAnswersInOrder() {
    var replies = redis.executePipelined(new SessionCallback<Object>() {
      @Override
      public <K, V> Object execute(RedisOperations<K, V> session) {
        redis.opsForSet().add("fans:ann", "dan");
        redis.opsForZSet().incrementScore(BOARD, "ann", 2.5);
        redis.opsForHash().get("player:ann", "avatar");
        return null;
      }
    });
    assertEquals(List.of(1L, 2.5, "fox.png"), replies);
  }

  @Test
  void aScriptScoresAndRanksAtOnce() {
    var script = RedisScript.of("""
        redis.call('ZINCRBY', KEYS[1], ARGV[1], ARGV[2])
        return redis.call('ZREVRANK', KEYS[1], ARGV[2]) + 1""", Long.class);
    assertEquals(1, redis.execute(script, List.of(BOARD), "9", "ann"));
    assertEquals(2, redis.execute(script, List.of(BOARD), "5", "bob"));
  }

  @Test
  void theHealthCheckFindsAVersion() {
    try (var connection = connections.getConnection()) {
      String version = connection.serverCommands().info("server").getProperty("redis_version");
      assertTrue(version.matches("\\d+\\.\\d+\\.\\d+"), version);
    }
  }
}
