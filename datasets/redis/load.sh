#!/bin/sh
# Runs redis-benchmark with these options, and reports the figures of all its tests together.
set -eu
figures=$(source/src/redis-benchmark -h 127.0.0.1 -p 16379 --csv "$@")

# Each test has as many requests, so the whole rate is the harmonic mean.
echo "$figures" | LC_ALL=C awk -F '"' '
    NR > 1 { tests++; seconds += 1 / $4; p99 += $14 }
    END { print "requests", tests / seconds, "1/s"; print "p99", p99 / tests, "ms" }
' >>"$LAYOUTLAB_METRICS"

# What the server answered to, for the check of behaviour.
echo "$figures" | cut -d , -f 1
