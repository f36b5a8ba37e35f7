package zsetd.apps;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Response;

/** Sends ZINCRBY from threads that share a pool, and prints throughput and p99 as CSV. */
public final class PoolLoad {
  /** As many as a default pool has connections. */
  private static final int THREADS = 8;

  private static final int MOST_WARM_UPS = 40;

  private final JedisPool pool;
  private final int depth;
  private final int members;

  private PoolLoad(JedisPool pool, int depth, int members) {
    this.pool = pool;
    this.depth = depth;
    this.members = members;
  }

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    if (args.length != 4 || !Arrays.stream(args).allMatch(arg -> arg.matches("[1-9]\\d{0,8}"))) {
      System.err.println("Usage: PoolLoad PORT PIPELINE_DEPTH REQUESTS MEMBERS (all positive)");
      System.exit(2);
    }
    int[] numbers = Arrays.stream(args).mapToInt(Integer::parseInt).toArray();
    int port = numbers[0];
    int depth = numbers[1];
    int calls = (numbers[2] - 1) / depth + 1;
    try (JedisPool pool = new JedisPool(new JedisPoolConfig(), "127.0.0.1", port, 20_000)) {
      PoolLoad load = new PoolLoad(pool, depth, numbers[3]);
      load.warmUp(calls / 2 + 1);
      long started = System.nanoTime();
      long[] nanos = load.time(calls);
      double rate = 1e9 * calls * depth / (System.nanoTime() - started);
      Arrays.sort(nanos);
      double p99 = nanos[(int) (nanos.length * 0.99)] / 1e6;
      System.out.printf(Locale.ROOT, "rps,p99_latency_ms%n%.0f,%.3f%n", rate, p99);
    }
  }

  /** Runs until the JIT compiler is quiet: it shares the core, and would be what is measured. */
  private void warmUp(int calls) throws InterruptedException, ExecutionException {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    for (int pass = 0, quiet = 0; pass < MOST_WARM_UPS && quiet < 3; pass++) {
      long compiling = compiler.getTotalCompilationTime();
      long started = System.nanoTime();
      time(calls);
      double millis = (System.nanoTime() - started) / 1e6;
      quiet = compiler.getTotalCompilationTime() - compiling < millis / 20 ? quiet + 1 : 0;
    }
  }

  /** The nanoseconds that each call took. */
  private long[] time(int calls) throws InterruptedException, ExecutionException {
    long[] nanos = new long[calls];
    List<Callable<Void>> shares = new ArrayList<>();
    for (int thread = 0; thread < THREADS; thread++) {
      int first = thread;
      shares.add(() -> {
        SplittableRandom random = new SplittableRandom();
        for (int index = first; index < calls; index += THREADS) {
          long started = System.nanoTime();
          call(random);
          nanos[index] = System.nanoTime() - started;
        }
        return null;
      });
    }
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      for (Future<Void> share : threads.invokeAll(shares)) {
        share.get();
      }
    } finally {
      threads.shutdown();
    }
    return nanos;
  }

  private void call(SplittableRandom random) {
    try (Jedis jedis = pool.getResource()) {
      if (depth == 1) {
        jedis.zincrby("board", 1, "player:" + random.nextInt(members));
        return;
      }
      Pipeline pipeline = jedis.pipelined();
      List<Response<Double>> replies = new ArrayList<>();
      for (int i = 0; i < depth; i++) {
        replies.add(pipeline.zincrby("board", 1, "player:" + random.nextInt(members)));
      }
      pipeline.sync();
      // An error reply is thrown only when it is read.
      replies.forEach(Response::get);
    }
  }
}
