#!/bin/sh
# Fetches Redis from the Debian mirror that apt uses here, and builds it with its own makefile.
set -eu
archive=redis_7.0.15.orig.tar.gz
sha256=4b1dc4ee6d622a09fff9c6777191209750fb5e5a725ef78ea012d6eef4c22982

if [ ! -f $archive ]; then
    # shellcheck disable=SC2016 # apt expands it.
    for mirror in $(apt-get indextargets --format '$(REPO_URI)' | sort -u); do
        /usr/lib/apt/apt-helper download-file "${mirror}pool/main/r/redis/$archive" $archive SHA256:$sha256 && break
    done
fi
if ! echo "$sha256  $archive" | sha256sum --check --status; then
    echo "cannot fetch $archive; run apt-get update on Debian, or put that file of Debian's in $PWD" >&2
    exit 1
fi
if [ ! -d source ]; then
    mkdir -p unpacking
    tar -xzf $archive -C unpacking --strip-components=1
    mv unpacking source
fi

# The date fixes the build's identifier, which is otherwise new each time.
SOURCE_DATE_EPOCH=0 make -s -C source/src -j"$(nproc)" redis-server redis-benchmark MALLOC=libc USE_SYSTEMD=no \
    CC=clang-22 DEBUG= CFLAGS='-w -ffunction-sections -fdata-sections' REDIS_LDFLAGS=-fuse-ld=lld
