package zsetd.apps;

/** Six digits of points and ten of time in one score, so that the earlier of two equals wins. */
final class PackedScore {
  private static final long TIME_SPAN = 10_000_000_000L;

  private PackedScore() {}

  static double asInteger(long points, long epochSeconds) {
    return points * TIME_SPAN + (TIME_SPAN - 1 - epochSeconds);
  }

  static double asFraction(long points, long epochSeconds) {
    return asInteger(points, epochSeconds) / TIME_SPAN;
  }
}
