package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** Gives each test a server process of its own, and a pool that connects to it. */
abstract class TestServer {
  static final String HOST = "127.0.0.1";
  static final String PASSWORD = "secret";
  private static final int PATIENCE_SECONDS = 20;

  int port;
  JedisPool pool;
  private Process process;
  private Path log;

  @BeforeEach
  void startServer(@TempDir Path dir) throws IOException, InterruptedException {
    String binary = System.getenv("ZSETD_BIN");
    assertNotNull(binary, "set ZSETD_BIN to the server's path, or use tests/clients/run");
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
      port = free.getLocalPort();
    }
    log = dir.resolve("server.log");
    process = new ProcessBuilder(
            binary, "--port", Integer.toString(port), "--bind", HOST, "--dir", dir.toString(),
            "--save", "", "--appendonly", "no", "--requirepass", PASSWORD)
        .redirectErrorStream(true)
        .redirectOutput(log.toFile())
        .start();
    awaitListening();
    pool = newPool(PASSWORD);
  }

  @AfterEach
  void stopServer() throws IOException, InterruptedException {
    if (pool != null) {
      pool.close();
    }
    if (process == null) {
      return;
    }
    try {
      process.destroy();
      assertTrue(process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS), "SIGTERM was ignored");
      assertEquals(0, process.exitValue(), Files.readString(log));
    } finally {
      process.destroyForcibly();
    }
  }

  JedisPool newPool(String password) {
    JedisPoolConfig config = new JedisPoolConfig();
    config.setTestOnBorrow(true);
    return new JedisPool(config, HOST, port, PATIENCE_SECONDS * 1000, password);
  }

  private void awaitListening() throws IOException, InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
    while (true) {
      try {
        new Socket(HOST, port).close();
        return;
      } catch (ConnectException refused) {
        if (process.waitFor(5, TimeUnit.MILLISECONDS) || System.nanoTime() - deadline > 0) {
          throw new IOException("the server did not start: " + Files.readString(log), refused);
        }
      }
    }
  }
}
