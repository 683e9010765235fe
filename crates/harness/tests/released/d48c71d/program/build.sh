set -e
clang-22 -c start.s a.s b.s
clang-22 -fuse-ld=lld -nostdlib -static -o app start.o a.o b.o
