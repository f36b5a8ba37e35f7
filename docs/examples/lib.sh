# shellcheck shell=bash
# Sourced by the examples. Moves to a temporary folder. On exit, ends every job and removes it.
set -euo pipefail

example=$(cd "$(dirname "$0")" && pwd)

fail() {
  echo "$*" >&2
  exit 1
}

# program NAME: prints its absolute path.
program() {
  local path
  path=$(command -v "$1") || fail "$1 is not a program on the PATH"
  [[ $path == /* ]] || path=$PWD/$path
  echo "$path"
}

# shellcheck disable=SC2034 # The examples use it.
zsetd=$(program "${ZSETD_BIN:-zsetd}")
base=${BASE_PORT:-7000}
if [[ ! $base =~ ^[1-9][0-9]{0,4}$ ]] || ((base > 65530)); then
  fail "BASE_PORT must be a number from 1 to 65530"
fi
unset ZSETD_REQUIREPASS

work=$(mktemp -d)
cleanup() {
  local job
  for job in $(jobs -pr); do kill "$job" || true; done
  wait
  rm -rf "$work"
}
trap cleanup EXIT
trap exit INT TERM
cd "$work"

is_open() {
  (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# configure PORT FILE: copies the example's file to a folder named after the port, and fills in
# @PORT@, @DIR@ and @BASE+n@.
configure() {
  local n edits=(-e "s|@PORT@|$1|" -e "s|@DIR@|$work/$1|")
  for n in 0 1 2 3; do edits+=(-e "s|@BASE+$n@|$((base + n))|"); done
  mkdir -p "$1"
  sed "${edits[@]}" "$example/$2" >"$1/$2"
}

# start PORT COMMAND...: runs the command as a job, and returns once it listens.
start() {
  local port=$1
  shift
  ! is_open "$port" || fail "port $port is taken; set BASE_PORT to move the example"
  "$@" &>"$port/output" &
  echo $! >"$port/pid"
  until is_open "$port"; do
    kill -0 $! 2>/dev/null || fail "$1 did not start: $(cat "$port/output")"
    sleep 0.05
  done
}
