package zsetd.apps;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** Empties the server that with-servers started, and gives each test a pool that connects to it. */
abstract class TestServer {
  static final String HOST = "127.0.0.1";
  static final int PORT = Integer.parseInt(System.getenv("TEST_PORT"));
  /** Null when the server asks for none. */
  static final String PASSWORD = System.getenv("TEST_PASSWORD");
  private static final int PATIENCE_MILLIS = 20_000;

  JedisPool pool;

  @BeforeEach
  void openPool() {
    pool = newPool(PASSWORD);
    try (Jedis jedis = pool.getResource()) {
      jedis.flushAll();
    }
  }

  @AfterEach
  void closePool() {
    pool.close();
  }

  JedisPool newPool(String password) {
    JedisPoolConfig config = new JedisPoolConfig();
    config.setTestOnBorrow(true);
    return new JedisPool(config, HOST, PORT, PATIENCE_MILLIS, password);
  }
}
