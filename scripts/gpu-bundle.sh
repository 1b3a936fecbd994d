#!/bin/sh
# Builds the device tests, a batch of fuzzed programs and the benchmarks into a
# folder that runs on a machine with a GPU and no Go: copy it there and start its
# run.sh.
#
#	scripts/gpu-bundle.sh [-n programs] [-s first-seed] folder [part...]
#
# The parts are suite, tests, libraries, examples, fuzz and bench; the default is all of them.
set -eu

usage() {
	echo "usage: $0 [-n programs] [-s first-seed] folder [suite] [tests] [libraries] [examples] [fuzz] [bench]" >&2
	exit 2
}

programs=1000 seed=1
while getopts n:s: option; do
	case $option in
	n) programs=$OPTARG ;;
	s) seed=$OPTARG ;;
	*) usage ;;
	esac
done
shift $((OPTIND - 1))
[ $# -gt 0 ] || usage
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
[ $# -gt 0 ] || set -- suite tests libraries examples fuzz bench

cd "$(dirname "$0")/.."
export CGO_ENABLED=0
strip='-ldflags=-s -w'

for part; do
	case $part in
	suite) go test -c "$strip" -o "$out/suite" ./internal/conformance ;;
	tests) go test -c "$strip" -o "$out/tests/" . ./math32 ./half ./internal/soak ;;
	libraries) go test -c "$strip" -o "$out/libraries/" ./algo ./rand ./gfx ./native ./dynamic ./shoaltest ;;
	examples) go test -c "$strip" -o "$out/examples/" ./examples/... ;;
	fuzz) go run ./internal/fuzz/cmd/fuzz -from "$seed" -n "$programs" -o "$out/fuzz" ;;
	bench)
		go build "$strip" -o "$out/bench" ./bench
		go build "$strip" -o "$out/bench-host" ./bench/host
		go -C bench/algo build "$strip" -o "$out/bench-algo" .
		;;
	*) usage ;;
	esac
done
cp scripts/gpu-run.sh "$out/run.sh"
