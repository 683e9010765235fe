# A later build, `later`: the files change places, and functions change names, so that only
# what a profile keeps beside the names can find them.
set -e
for file in start a b; do
  sed 's/\blex\b/lex.llvm.42/g; s/\bsearch\b/find/g' $file.s | clang-22 -c -x assembler -o later-$file.o -
done
clang-22 -fuse-ld=lld -nostdlib -static -o later later-b.o later-a.o later-start.o
