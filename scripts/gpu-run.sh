#!/bin/sh
# Runs a folder that gpu-bundle.sh built, on the GPU that SHOAL_DEVICE names or
# else the first one.
#
#	run.sh [suite] [tests] [libraries] [examples] [fuzz] [sanitize] [bench]
#
# The default is every part in the folder but sanitize, which runs the
# conformance suite under NVIDIA's compute-sanitizer. JOBS is the number of
# processes, and FUZZ_FLAGS, such as -sample or -for=30s, go to the fuzzer.
set -u
cd "$(dirname "$0")" || exit
export SHOAL_DEVICE="${SHOAL_DEVICE:-gpu}"
# Most of the time goes on compiling, which a driver does for a process one
# kernel at a time; and code that is run once is not worth caching.
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

# suite runs the conformance suite's tests in several processes, each under the command in its arguments.
suite() {
	./suite -test.list '^Test' |
		awk -v jobs="$jobs" '{ part[NR % jobs] = part[NR % jobs] "|" $0 } END { for (i in part) print "^(" substr(part[i], 2) ")$" }' |
		CUDA_CACHE_DISABLE=1 xargs -n 1 -P "$jobs" "$@" ./suite -test.parallel 2 -test.run
}

sanitize() { suite compute-sanitizer --error-exitcode 1; }

fuzz() {
	seq 0 $((jobs - 1)) | CUDA_CACHE_DISABLE=1 GOMAXPROCS=2 xargs -n 1 -P "$jobs" ./fuzz -quick ${FUZZ_FLAGS-} -parts "$jobs" -part
}

# each runs the test programs in a folder, one at a time: sharing a GPU slows every wait.
each() {
	failed=0
	for test in "$1"/*.test; do
		printf '%s: ' "$test"
		"$test" -test.skip SameCode || failed=1 # that test reads the sources
	done
	return $failed
}

tests() { each tests; }
libraries() { each libraries; }
examples() { each examples; }
bench() { ./bench && ./bench-host && ./bench-algo -sweep; }

if [ $# -eq 0 ]; then
	for part in suite tests libraries examples fuzz bench; do
		[ ! -e $part ] || set -- "$@" $part
	done
fi
status=0
for part; do
	case $part in
	suite | tests | libraries | examples | fuzz | sanitize | bench) ;;
	*) echo "usage: $0 [suite] [tests] [libraries] [examples] [fuzz] [sanitize] [bench]" >&2 && exit 2 ;;
	esac
	began=$(date +%s)
	if $part; then result=passed; else result=FAILED status=1; fi
	echo "== $part $result in $(($(date +%s) - began)) s"
done
exit $status
