package clients

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// connect empties the server that with-servers started.
func connect(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{
		Addr:     "127.0.0.1:" + os.Getenv("TEST_PORT"),
		Password: os.Getenv("TEST_PASSWORD"),
	})
	t.Cleanup(func() { client.Close() })
	expect(t, client.FlushAll(t.Context()), "OK")
	return client
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, command interface{ Result() (T, error) }, want T) {
	t.Helper()
	got, err := command.Result()
	check(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func TestAPipelineLoadsABoardAndItsProfiles(t *testing.T) {
	client, ctx := connect(t), t.Context()
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for i := range 1000 {
			id := fmt.Sprint("p", i)
			pipe.ZAdd(ctx, "board", redis.Z{Member: id, Score: float64(i) / 2})
			pipe.HSet(ctx, "player:"+id, "nickname", fmt.Sprint("Zoë ", i))
		}
		return nil
	})
	check(t, err)
	top := []redis.Z{{Member: "p999", Score: 499.5}, {Member: "p998", Score: 499}}
	expect(t, client.ZRevRangeWithScores(ctx, "board", 0, 1), top)
	expect(t, client.HGetAll(ctx, "player:p7"), map[string]string{"nickname": "Zoë 7"})
}

func TestAGiftIsSentAgainAfterARivalsWrite(t *testing.T) {
	client, ctx := connect(t), t.Context()
	give := func(tx *redis.Tx) error {
		_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
			pipe.ZIncrBy(ctx, "board", -50, "ann")
			pipe.ZIncrBy(ctx, "board", 50, "bob")
			return nil
		})
		return err
	}
	err := client.Watch(ctx, func(tx *redis.Tx) error {
		expect(t, client.ZIncrBy(ctx, "board", 120, "ann"), 120)
		return give(tx)
	}, "board")
	if !errors.Is(err, redis.TxFailedErr) {
		t.Fatalf("got %v, want an aborted transaction", err)
	}
	check(t, client.Watch(ctx, give, "board"))
	expect(t, client.ZMScore(ctx, "board", "ann", "bob"), []float64{70, 50})
}

func TestAScriptScoresAndRanksAtOnce(t *testing.T) {
	client, ctx := connect(t), t.Context()
	script := redis.NewScript(`
		redis.call('ZINCRBY', KEYS[1], ARGV[1], ARGV[2])
		return redis.call('ZREVRANK', KEYS[1], ARGV[2]) + 1`)
	expect[any](t, script.Run(ctx, client, []string{"board"}, 9, "ann"), int64(1))
	expect[any](t, script.Run(ctx, client, []string{"board"}, 5, "bob"), int64(2))
}

func TestAWaitingWorkerGetsTheEarliestJob(t *testing.T) {
	client, ctx := connect(t), t.Context()
	job := make(chan *redis.ZWithKeyCmd, 1)
	go func() { job <- client.BZPopMin(ctx, 20*time.Second, "jobs") }()
	for len(job) == 0 && client.InfoMap(ctx, "clients").Item("Clients", "blocked_clients") != "1" {
	}
	mail, report := redis.Z{Member: "mail", Score: 1000}, redis.Z{Member: "report", Score: 2000}
	expect(t, client.ZAdd(ctx, "jobs", report, mail), 2)
	expect(t, <-job, &redis.ZWithKey{Key: "jobs", Z: mail})
}

func TestASubscriberHearsOfANewLeader(t *testing.T) {
	client, ctx := connect(t), t.Context()
	news := client.Subscribe(ctx, "leader")
	defer news.Close()
	_, err := news.Receive(ctx)
	check(t, err)
	expect(t, client.Publish(ctx, "leader", "ann"), 1)
	if message := <-news.Channel(); message.Channel != "leader" || message.Payload != "ann" {
		t.Fatalf("got %v, want ann on leader", message)
	}
}

// The cluster and ring clients route by this table.
func TestTheCommandTableParses(t *testing.T) {
	commands, err := connect(t).Command(t.Context()).Result()
	check(t, err)
	if zscore := commands["zscore"]; zscore == nil || !zscore.ReadOnly || zscore.FirstKeyPos != 1 {
		t.Fatalf("got %+v, want a read of the first argument", zscore)
	}
}
