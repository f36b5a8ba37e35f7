package zsetd.apps;

import java.util.List;
import java.util.Optional;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;

/** Authors ranked by the likes that their posts hold. */
final class LikeBoard {
  record Post(String id, String author) {}

  record Like(boolean liked, long likesOfPost) {}

  /** Ranks start at 1. */
  record Row(long rank, String author, double likes) {}

  record Page(List<Row> rows, Optional<Row> reader) {}

  private static final String BOARD = "BOARD";
  private static final int PAGE_SIZE = 10;

  private final JedisPool pool;

  LikeBoard(JedisPool pool) {
    this.pool = pool;
  }

  Like toggle(String user, Post post) {
    String likers = "LIKES_" + post.id();
    try (Jedis jedis = pool.getResource()) {
      boolean liked = !jedis.sismember(likers, user);
      if (liked) {
        jedis.sadd(likers, user);
      } else {
        jedis.srem(likers, user);
      }
      jedis.zincrby(BOARD, liked ? 1 : -1, post.author());
      return new Like(liked, jedis.scard(likers));
    }
  }

  /** Pages start at 0. Authors on zero have no row, even as the reader. */
  Page page(int number, String reader) {
    int offset = number * PAGE_SIZE;
    try (Jedis jedis = pool.getResource()) {
      // Tuple's package differs between Jedis releases, so it is never named.
      var tuples = List.copyOf(
          jedis.zrevrangeByScoreWithScores(BOARD, "+inf", "(0", offset, PAGE_SIZE));
      Row[] rows = new Row[tuples.size()];
      for (int i = 0; i < rows.length; i++) {
        rows[i] = new Row(offset + i + 1, tuples.get(i).getElement(), tuples.get(i).getScore());
      }
      Optional<Row> own = Optional.ofNullable(jedis.zscore(BOARD, reader))
          .filter(likes -> likes > 0)
          .map(likes -> new Row(jedis.zrevrank(BOARD, reader) + 1, reader, likes));
      return new Page(List.of(rows), own);
    }
  }
}
