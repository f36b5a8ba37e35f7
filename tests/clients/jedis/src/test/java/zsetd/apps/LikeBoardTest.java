package zsetd.apps;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import zsetd.apps.LikeBoard.Like;
import zsetd.apps.LikeBoard.Page;
import zsetd.apps.LikeBoard.Post;
import zsetd.apps.LikeBoard.Row;

class LikeBoardTest extends TestServer {
  private static final Post BY_ANN = new Post("1", "ann");
  private static final Post ALSO_BY_ANN = new Post("2", "ann");
  private static final Post BY_BOB = new Post("3", "bob");

  private LikeBoard board;

  @BeforeEach
  void createBoard() {
    board = new LikeBoard(pool);
  }

  @Test
  void aSecondLikeTakesTheFirstBack() {
    assertEquals(new Like(true, 1), board.toggle("cat", BY_ANN));
    assertEquals(new Like(true, 2), board.toggle("dan", BY_ANN));
    assertEquals(new Like(false, 1), board.toggle("cat", BY_ANN));
    assertEquals(new Like(false, 0), board.toggle("dan", BY_ANN));
    assertEquals(new Like(true, 1), board.toggle("cat", BY_ANN));
    assertEquals(List.of(new Row(1, "ann", 1)), board.page(0, "ann").rows());
  }

  @Test
  void likesAddUpAcrossPostsAndTiesGoToTheLaterName() {
    board.toggle("cat", BY_ANN);
    board.toggle("cat", BY_BOB);
    assertEquals(List.of(new Row(1, "bob", 1), new Row(2, "ann", 1)), board.page(0, "cat").rows());

    board.toggle("cat", ALSO_BY_ANN);
    assertEquals(List.of(new Row(1, "ann", 2), new Row(2, "bob", 1)), board.page(0, "cat").rows());
  }

  @Test
  void authorsOnZeroAreLeftOut() {
    assertEquals(new Page(List.of(), Optional.empty()), board.page(0, "ann"));

    board.toggle("cat", BY_ANN);
    board.toggle("cat", BY_BOB);
    board.toggle("cat", BY_ANN);
    assertEquals(new Page(List.of(new Row(1, "bob", 1)), Optional.empty()), board.page(0, "ann"));
  }

  @Test
  void pagesHoldTenAndTheReadersOwnRow() {
    for (int author = 1; author <= 25; author++) {
      for (int fan = 0; fan < author; fan++) {
        board.toggle("fan" + fan, new Post("post" + author, "author" + author));
      }
    }
    Optional<Row> reader = Optional.of(new Row(19, "author7", 7));
    assertEquals(new Page(ranks(1, 10), reader), board.page(0, "author7"));
    assertEquals(new Page(ranks(11, 20), reader), board.page(1, "author7"));
    assertEquals(new Page(ranks(21, 25), reader), board.page(2, "author7"));
    assertEquals(new Page(List.of(), reader), board.page(3, "author7"));
  }

  private static List<Row> ranks(int first, int last) {
    return IntStream.rangeClosed(first, last)
        .mapToObj(rank -> new Row(rank, "author" + (26 - rank), 26 - rank))
        .toList();
  }
}
