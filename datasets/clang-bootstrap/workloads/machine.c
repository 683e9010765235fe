/* A stack machine: unions, bit fields, variadic calls and a dense switch. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

enum opcode { PUSH, ADD, MULTIPLY, DIVIDE, DUPLICATE, JUMP_IF, CALL, HALT };
struct instruction { enum opcode code : 4; int operand : 28; };
union value { long whole; double real; };
struct machine {
  union value stack[32];
  int depth;
  jmp_buf escape;
  long (*natives[4])(long);
};

static _Noreturn void fail(struct machine *m, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  longjmp(m->escape, 1);
}

static long pop(struct machine *m) {
  if (m->depth == 0) fail(m, "empty stack\n");
  return m->stack[--m->depth].whole;
}

static void push(struct machine *m, long whole) {
  if (m->depth == 32) fail(m, "no room for %ld\n", whole);
  m->stack[m->depth++] = (union value){.whole = whole};
}

bool execute(struct machine *m, const struct instruction *next) {
  if (setjmp(m->escape)) return false;
  for (;; next++) {
    switch (next->code) {
    case PUSH: push(m, next->operand); break;
    case ADD: push(m, pop(m) + pop(m)); break;
    case MULTIPLY: push(m, pop(m) * pop(m)); break;
    case DIVIDE: {
      long divisor = pop(m);
      if (!divisor) fail(m, "division by zero\n");
      push(m, pop(m) / divisor);
      break;
    }
    case DUPLICATE: { long top = pop(m); push(m, top); push(m, top); break; }
    case JUMP_IF: if (pop(m)) next += next->operand; break;
    case CALL: push(m, m->natives[next->operand & 3](pop(m))); break;
    case HALT: return true;
    }
  }
}
