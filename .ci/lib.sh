# shellcheck shell=bash
# Sourced by the scripts beside it and by the client suites. Moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=$PWD/target/ci-tools
export REDIS_BIN=$tools/redis/bin VALKEY_BIN=$tools/valkey/bin
PATH=$REDIS_BIN:$PATH:$tools/actionlint/bin:$tools/deny/bin
PATH=$PATH:$tools/exporter/usr/bin:$tools/prometheus/usr/bin:$tools/twemproxy/usr/sbin

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect WHAT WANTED GOT
expect() {
  [[ $3 == "$2" ]] || fail "$1: wanted '$2', got '$3'"
  echo "ok: $1"
}

# await WHAT COMMAND...: retries the command for $PATIENCE seconds, or 20.
await() {
  local what=$1 deadline=$((SECONDS + ${PATIENCE:-20}))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || fail "timed out waiting for $what"
    sleep 0.1
  done
}

root=$PWD
free_port() {
  "$root/tests/clients/free-port"
}

# listens PID PORT
listens() {
  [[ $(ss -Hltnp "sport = :$2") == *"pid=$1,"* ]]
}

# expect_leaderboard REDIS_CLI_OPTION...: needs an empty server.
expect_leaderboard() {
  local cli=(timeout 20 redis-cli "$@")
  expect ZADD 2 "$("${cli[@]}" ZADD board 120 ann 95 bob)"
  expect ZINCRBY 125 "$("${cli[@]}" ZINCRBY board 30 bob)"
  expect ZREVRANGE "bob 125 ann 120" "$("${cli[@]}" ZREVRANGE board 0 9 WITHSCORES | xargs)"
}
