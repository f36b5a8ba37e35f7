package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.util.FileSystemUtils;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisException;

/** Gives each test a new $ZSETD_BIN, and prints its log if the test fails. */
final class TestServer implements BeforeEachCallback, AfterEachCallback {
  static final String HOST = "127.0.0.1";

  private final List<String> flags;
  private Path folder;
  private int port;
  private Process process;

  TestServer(String... flags) {
    this.flags = List.of(flags);
  }

  @Override
  public void beforeEach(ExtensionContext context) throws Exception {
    folder = Files.createTempDirectory("java-neighbours");
    try (var printed = new ProcessBuilder("../free-port").start().inputReader()) {
      port = Integer.parseInt(printed.readLine());
    }
    start();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (process != null) {
      kill();
      if (context.getExecutionException().isPresent()) {
        System.err.println("The server's log:\n" + Files.readString(folder.resolve("output")));
      }
    }
    FileSystemUtils.deleteRecursively(folder);
  }

  int port() {
    return port;
  }

  /** A plain connection, apart from those of the library under test. */
  Jedis connect() {
    return new Jedis(HOST, port, Wait.PATIENCE_SECONDS * 1000);
  }

  String info(String field) {
    try (Jedis jedis = connect()) {
      return jedis.info("all").lines()
          .filter(line -> line.startsWith(field + ":"))
          .map(line -> line.substring(field.length() + 1))
          .findFirst()
          .orElse("");
    }
  }

  /** Sends SIGKILL, and starts again on the same folder and port. */
  void crashAndRestart() throws IOException, InterruptedException {
    kill();
    start();
  }

  private void start() throws IOException, InterruptedException {
    String binary = System.getenv("ZSETD_BIN");
    assertNotNull(binary, "set ZSETD_BIN to the server's path, or use tests/clients/run");
    var command = new ArrayList<>(
        List.of(binary, "--port", "" + port, "--bind", HOST, "--dir", folder.toString()));
    command.addAll(flags);
    process = new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(folder.resolve("output").toFile()))
        .start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    Wait.until("the server answers", this::answers);
  }

  private boolean answers() {
    assertTrue(process.isAlive(), "the server ended as it started");
    try {
      return info("process_id").equals("" + process.pid()) && info("loading").equals("0");
    } catch (JedisException notYet) {
      return false;
    }
  }

  private void kill() throws InterruptedException {
    process.destroyForcibly().waitFor();
  }
}
