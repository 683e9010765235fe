/* A valgrind tool that reports every stretch of instructions as it runs.
 *
 * A stretch is instructions that follow one another in memory, and that all run if the first does.
 * All processes write to one named pipe, in packets that are small enough never to be mixed:
 * the process id, the number of words that follow, and then these words.
 *
 *     BEGIN own                               a new program or a forked child; forget its stretches
 *     DEFINE length image address(2) offset(2)  the next stretch; images count from 1, 0 is any other
 *     n                                       stretch n ran
 *     END                                     the process ended in good order
 *
 * replay.rs reads them. */

#include "pub_tool_basics.h"
#include "pub_tool_vki.h"
#include "pub_tool_xarray.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_clientstate.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_options.h"
#include "pub_tool_tooliface.h"

#define BEGIN 0xfffffffdu
#define DEFINE 0xfffffffeu
#define END 0xffffffffu

/* With its two header words, a packet is PIPE_BUF bytes. */
enum { PACKET_WORDS = 1022, PACKETS = 64, MOST_IMAGES = 256 };

typedef struct {
    UInt process, used, words[PACKET_WORDS];
} Packet;

typedef struct {
    Addr address;
    UInt length, number;
    /* A forked child is a new generation, to which its parent's numbers mean nothing. */
    UInt generation;
} Stretch;

static const HChar *pipe_path, *images[MOST_IMAGES];
static UInt image_count, generation, stretch_count;
static Packet packets[PACKETS], *current = packets;
static const Stretch *previous;

/* The pipe is open only meanwhile, since the program may close any descriptor. */
static void flush(UInt count) {
    Int pipe = VG_(fd_open)(pipe_path, VKI_O_WRONLY, 0);
    tl_assert2(pipe >= 0, "cannot open %s", pipe_path);
    for (UInt at = 0; at < count; at++) {
        packets[at].process = VG_(getpid)();
        Int written = VG_(write)(pipe, &packets[at], sizeof(Packet));
        tl_assert2(written == sizeof(Packet), "cannot write to %s", pipe_path);
    }
    VG_(close)(pipe);
}

static inline UInt *reserve(UInt words) {
    if (current->used + words > PACKET_WORDS) {
        if (++current == packets + PACKETS) {
            flush(PACKETS);
            current = packets;
        }
        current->used = 0;
    }
    current->used += words;
    return current->words + current->used - words;
}

static UInt image_named(const HChar *path) {
    for (UInt at = 0; path && at < image_count; at++)
        if (VG_(strcmp)(path, images[at]) == 0)
            return at + 1;
    return 0;
}

static void define(Stretch *stretch) {
    const NSegment *segment = VG_(am_find_nsegment)(stretch->address);
    ULong offset = segment ? segment->offset + (stretch->address - segment->start) : 0;
    UInt *words = reserve(7);
    words[0] = DEFINE;
    words[1] = stretch->length;
    words[2] = segment ? image_named(VG_(am_get_filename)(segment)) : 0;
    words[3] = stretch->address;
    words[4] = stretch->address >> 32;
    words[5] = offset;
    words[6] = offset >> 32;
    stretch->number = stretch_count++;
    stretch->generation = generation;
}

static VG_REGPARM(1) void report(Stretch *stretch) {
    /* A loop of one stretch cannot miss again. */
    if (stretch == previous)
        return;
    previous = stretch;
    if (stretch->generation != generation)
        define(stretch);
    *reserve(1) = stretch->number;
}

static void add_report(IRSB *out, Addr start, Addr end) {
    if (start == end)
        return;
    Stretch *stretch = VG_(perm_malloc)(sizeof(Stretch), sizeof(Addr));
    *stretch = (Stretch){.address = start, .length = end - start};
    IRExpr **arguments = mkIRExprVec_1(mkIRExpr_HWord((HWord)stretch));
    IRDirty *call = unsafeIRDirty_0_N(1, "report", VG_(fnptr_to_fnentry)(report), arguments);
    addStmtToIRSB(out, IRStmt_Dirty(call));
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word) {
    IRSB *out = deepCopyIRSBExceptStmts(in);
    Addr start = 0, end = 0;
    for (Int at = 0; at < in->stmts_used; at++) {
        IRStmt *statement = in->stmts[at];
        if (statement->tag == Ist_IMark) {
            if (statement->Ist.IMark.addr != end) {
                add_report(out, start, end);
                start = statement->Ist.IMark.addr;
            }
            end = statement->Ist.IMark.addr + statement->Ist.IMark.len;
        } else if (statement->tag == Ist_Exit) {
            add_report(out, start, end);
            start = end;
        }
        addStmtToIRSB(out, statement);
    }
    add_report(out, start, end);
    return out;
}

static void begin(void) {
    generation++;
    stretch_count = 0;
    previous = NULL;
    current = packets;
    current->used = 0;
    UInt *words = reserve(2);
    words[0] = BEGIN;
    words[1] = image_named(VG_(args_the_exename)) != 0;
}

static void begin_child(ThreadId thread) { begin(); }

static void end(Int status) {
    *reserve(1) = END;
    flush(current - packets + 1);
}

static Bool take_option(const HChar *option) {
    const HChar *image;
    if VG_STR_CLO(option, "--pipe", pipe_path) {
    } else if VG_STR_CLO(option, "--image", image) {
        tl_assert2(image_count < MOST_IMAGES, "more than %d images", MOST_IMAGES);
        images[image_count++] = image;
    } else {
        return False;
    }
    return True;
}

static void print_no_usage(void) {}

static void introduce(void) {
    VG_(details_name)("layoutlab's tracer");
    VG_(details_description)("the instructions of a run, for cache models");
    VG_(details_copyright_author)("MIT or Apache-2.0");
    VG_(details_bug_reports_to)("layoutlab's issue tracker");
    VG_(basic_tool_funcs)(begin, instrument, end);
    VG_(needs_command_line_options)(take_option, print_no_usage, print_no_usage);
    VG_(atfork)(NULL, NULL, begin_child);
}

VG_DETERMINE_INTERFACE_VERSION(introduce)
