package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisAccessControlException;
import redis.clients.jedis.exceptions.JedisConnectionException;

class JedisTlsTest {
  @TempDir static Path issued;

  @RegisterExtension
  final TestServer server = new TestServer(
      "--tls-port", "auto",
      "--tls-cert-file", issued.resolve("server.crt").toString(),
      "--tls-key-file", issued.resolve("server.key").toString(),
      "--tls-ca-cert-file", issued.resolve("ca.crt").toString(),
      "--user", "ann", "on", ">sesame", "~board:*", "+@sortedset", "+@connection");

  @BeforeAll
  static void issue() throws Exception {
    assertEquals(0, new ProcessBuilder("../certificates", issued.toString()).start().waitFor());
  }

  @Test
  void aUserWithACertificateGetsItsOwnKeys() throws Exception {
    try (Jedis jedis = connect(true)) {
      assertEquals(1, jedis.zadd("board:1", 120, "ann"));
      assertThrows(JedisAccessControlException.class, () -> jedis.zcard("user:1"));
    }
  }

  @Test
  void aClientWithoutOneGetsInOnceTheSettingLetsIt() throws Exception {
    assertThrows(JedisConnectionException.class, () -> connect(false).ping());
    try (Jedis admin = server.connect()) {
      admin.configSet("tls-auth-clients", "no");
    }
    try (Jedis jedis = connect(false)) {
      assertEquals("PONG", jedis.ping());
    }
  }

  @SuppressWarnings("deprecation") // Most code in use sets TLS up this way.
  private Jedis connect(boolean showsCertificate) throws Exception {
    var trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    try (var file = Files.newInputStream(issued.resolve("ca.crt"))) {
      trusted.setCertificateEntry(
          "ca", CertificateFactory.getInstance("X.509").generateCertificate(file));
    }
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    char[] password = "secret".toCharArray();
    var keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(KeyStore.getInstance(issued.resolve("ann.p12").toFile(), password), password);
    var context = SSLContext.getInstance("TLS");
    context.init(showsCertificate ? keys.getKeyManagers() : null, trust.getTrustManagers(), null);

    var config = DefaultJedisClientConfig.builder()
        .ssl(true)
        .sslSocketFactory(context.getSocketFactory())
        .user("ann")
        .password("sesame")
        .socketTimeoutMillis(Wait.PATIENCE_SECONDS * 1000)
        .build();
    try (Jedis admin = server.connect()) {
      int port = Integer.parseInt(admin.configGet("tls-port").get("tls-port"));
      return new Jedis(new HostAndPort(TestServer.HOST, port), config);
    }
  }
}
