package zsetd.apps;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Metrics;
import org.springframework.data.geo.Point;
import org.springframework.data.redis.connection.RedisGeoCommands.GeoSearchCommandArgs;
import org.springframework.data.redis.core.GeoOperations;
import org.springframework.data.redis.core.HashOperations;
import org.springframework.data.redis.core.SetOperations;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.ZSetOperations;
import org.springframework.data.redis.domain.geo.GeoReference;

/** Players ranked by their likes, each with a profile and a place. */
final class Players {
  /** Ranks start at 1. */
  record Row(long rank, String nickname, String avatar, double likes) {}

  record Neighbour(String id, double kilometres) {}

  static final String BOARD = "board";
  static final String PLACES = "places";

  private final ZSetOperations<String, String> boards;
  private final SetOperations<String, String> fans;
  private final HashOperations<String, String, String> profiles;
  private final GeoOperations<String, String> places;

  Players(StringRedisTemplate redis) {
    boards = redis.opsForZSet();
    fans = redis.opsForSet();
    profiles = redis.opsForHash();
    places = redis.opsForGeo();
  }

  void join(String id, String nickname, String avatar, Point place) {
    profiles.putAll("player:" + id, Map.of("nickname", nickname, "avatar", avatar));
    places.add(PLACES, place, id);
  }

  /** A second like takes the first back. Returns the player's likes. */
  double toggleLike(String fan, String id) {
    boolean liked = fans.add("fans:" + id, fan) == 1;
    if (!liked) {
      fans.remove("fans:" + id, fan);
    }
    return boards.incrementScore(BOARD, id, liked ? 1 : -1);
  }

  List<Row> top(int count) {
    List<Row> rows = new ArrayList<>();
    for (var entry : boards.reverseRangeWithScores(BOARD, 0, count - 1)) {
      rows.add(row(rows.size() + 1, entry.getValue(), entry.getScore()));
    }
    return rows;
  }

  Optional<Row> standing(String id) {
    return Optional.ofNullable(boards.score(BOARD, id))
        .map(likes -> row(boards.reverseRank(BOARD, id) + 1, id, likes));
  }

  /** Nearest first. */
  List<Neighbour> near(String id, double kilometres) {
    var radius = new Distance(kilometres, Metrics.KILOMETERS);
    var options = GeoSearchCommandArgs.newGeoSearchArgs().includeDistance().sortAscending();
    return places.search(PLACES, GeoReference.fromMember(id), radius, options).getContent().stream()
        .map(found -> new Neighbour(found.getContent().getName(), found.getDistance().getValue()))
        .filter(neighbour -> !neighbour.id().equals(id))
        .toList();
  }

  private Row row(long rank, String id, double likes) {
    List<String> profile = profiles.multiGet("player:" + id, List.of("nickname", "avatar"));
    return new Row(rank, profile.get(0), profile.get(1), likes);
  }
}
