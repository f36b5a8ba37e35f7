package queues

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

const patience = 60 * time.Second

// server is zsetd with its default settings, on a free loopback port.
type server struct {
	t                     *testing.T
	address, port, folder string
	process               *exec.Cmd
}

// newServer also makes the test parallel, since it shares nothing.
func newServer(t *testing.T) *server {
	t.Parallel()
	s := &server{t: t, folder: t.TempDir()}
	port, err := exec.Command("../free-port").Output()
	check(t, err)
	s.port = strings.TrimSpace(string(port))
	s.address = "127.0.0.1:" + s.port
	t.Cleanup(s.kill)
	s.start()
	return s
}

func (s *server) start() {
	process := exec.Command(os.Getenv("ZSETD_BIN"),
		"--port", s.port, "--bind", "127.0.0.1", "--dir", s.folder)
	process.Stdout = s.t.Output()
	process.Stderr = process.Stdout
	check(s.t, process.Start())
	s.process = process
	waitUntil(s.t, "the server answers", func() bool {
		connection, err := net.Dial("tcp", s.address)
		if err != nil {
			return false
		}
		defer connection.Close()
		connection.SetDeadline(time.Now().Add(patience))
		fmt.Fprint(connection, "PING\r\n")
		reply, _ := bufio.NewReader(connection).ReadString('\n')
		return reply == "+PONG\r\n"
	})
}

func (s *server) kill() {
	if s.process != nil {
		s.process.Process.Kill()
		s.process.Wait()
	}
}

func (s *server) crashAndRestart() {
	s.kill()
	s.start()
}

// connect gives a client that is apart from the library under test.
func (s *server) connect() *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.address, ReadTimeout: patience})
	s.t.Cleanup(func() { client.Close() })
	return client
}

func waitUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}
