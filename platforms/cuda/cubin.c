#include "platforms/cuda/cubin.h"

#include "cl-kernels/markers.h"
#include "platforms/cuda/stretch.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

constexpr int NVIDIA_INFO = SHT_LOPROC;
constexpr int SIZED_ATTRIBUTE = 4;
constexpr int BRANCH_TARGETS = 0x34;

typedef struct function {
    const rf_instruction *code;
    size_t count;
    bool *is_entered; /* by a branch */
    size_t untabled;  /* indirect branches whose targets are not known */
    bool is_understood;
    unsigned counted_fences;
} function;

static void note_entry(function *f, long at) {
    if (at >= 0 && (size_t)at < f->count)
        f->is_entered[at] = true;
    else
        f->is_understood = false;
}

/* Calls and returns lead to instructions that follow another branch, and so start a stretch. */
static void follow_branches(function *f) {
    for (size_t at = 0; at < f->count; at++) {
        const rf_instruction *i = &f->code[at];
        switch (i->opcode) {
        case RF_BRA:
        case RF_BSSY:
            note_entry(f, (long)at + 1 + rf_branch_distance(i));
            break;
        case RF_BRX:
            f->untabled++;
            break;
        case RF_DEPBAR:
            f->counted_fences |= 1U << rf_counted_fence(i);
            break;
        case RF_BSYNC:
        case RF_BREAK:
        case RF_CALL:
        case RF_RET:
        case RF_YIELD:
        case RF_EXIT:
            break;
        default:
            f->is_understood &= i->opcode < RF_FIRST_CONTROL || i->opcode > RF_LAST_CONTROL;
        }
    }
}

/* For each indirect branch: its offset, a word of flags, a count, and so many targets. */
static void follow_tables(function *f, const uint32_t *words, size_t count) {
    for (size_t at = 0; at + 3 <= count; at += 3 + words[at + 2], f->untabled--)
        for (size_t i = at + 3; i < RF_MIN(at + 3 + words[at + 2], count); i++)
            note_entry(f, words[i] / sizeof(rf_instruction));
}

/* An attribute is a word of a format, a name and a size or value; with a size, its bytes follow. */
static void read_attributes(function *f, const uint32_t *words, size_t count) {
    for (size_t at = 0; at < count; at++) {
        const size_t length = (words[at] & 0xff) == SIZED_ATTRIBUTE ? (words[at] >> 16) / 4 : 0;
        if ((words[at] >> 8 & 0xff) == BRANCH_TARGETS)
            follow_tables(f, words + at + 1, length);
        at += length;
    }
}

static const Elf64_Shdr *section_at(const char *cubin, size_t index) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)cubin;
    return index < header->e_shnum ? (const Elf64_Shdr *)(cubin + header->e_shoff) + index
                                   : nullptr;
}

static void read_companions(function *f, const char *cubin, size_t own) {
    const Elf64_Shdr *section;
    for (size_t i = 0; (section = section_at(cubin, i)); i++) {
        if (section->sh_info != own)
            continue;
        if (section->sh_type == NVIDIA_INFO)
            read_attributes(f, (const uint32_t *)(cubin + section->sh_offset),
                            section->sh_size / 4);
        if (section->sh_type == SHT_REL || section->sh_type == SHT_RELA)
            f->is_understood &= section->sh_size == 0;
    }
}

/* Past the constants, if it has no marker. */
static size_t marker_in(const rf_instruction *i) {
    return rf_is_term(i) ? i->immediate - RF_MARKER(0) : SIZE_MAX;
}

static rafter_status map_function(rf_cubin_map *map, const char *cubin, size_t section,
                                  uint32_t *uses) {
    const size_t offset = section_at(cubin, section)->sh_offset;
    function f = {(const rf_instruction *)(cubin + offset),
                  section_at(cubin, section)->sh_size / sizeof(rf_instruction),
                  .is_understood = true};
    RF_TRY(RF_RESERVE(map->flags, f.count + 1));
    f.is_entered = memset(map->flags.items, 0, f.count * sizeof(bool));
    follow_branches(&f);
    read_companions(&f, cubin, section);
    for (size_t first = 0, end; first < f.count; first = RF_MAX(end, first + 1)) {
        bool has_marker = false;
        for (end = first;
             end < f.count && rf_can_move(&f.code[end]) && (end == first || !f.is_entered[end]);
             end++) {
            const size_t marker = marker_in(&f.code[end]);
            if (marker < map->constants) {
                uses[marker]--;
                has_marker = true;
            }
        }
        if (has_marker)
            RF_TRY(RF_APPEND(map->stretches,
                             (rf_stretch){offset + first * sizeof(rf_instruction), end - first,
                                          f.counted_fences, f.is_understood && f.untabled == 0}));
    }
    return RAFTER_OK;
}

rafter_status rf_cubin_map_make(rf_cubin_map *map, const char *cubin, uint32_t *uses,
                                size_t count) {
    const Elf64_Shdr *section;
    map->constants = count;
    for (size_t i = 0; (section = section_at(cubin, i)); i++)
        if (section->sh_flags & SHF_EXECINSTR)
            RF_TRY(map_function(map, cubin, i, uses));
    for (size_t i = 0; i < count; i++)
        if (uses[i] != 0)
            return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "the assembler %s the marker of constant %zu",
                           (int32_t)uses[i] > 0 ? "folded" : "duplicated", i);
    return RAFTER_OK;
}

void rf_cubin_map_release(rf_cubin_map *map) {
    free(map->stretches.items);
    free(map->flags.items);
}

/* A term of zero that stays must not read its input, which could be a NaN. True if it can go. */
static bool write_value(rf_instruction *term, float value) {
    memcpy(&term->immediate, &value, sizeof value);
    if (value != 0)
        return false;
    term->a = RF_ZERO_REGISTER;
    term->reuse = 0;
    return term->target == term->c && term->modifiers == 0 && term->write_fence == RF_NO_FENCE &&
           term->read_fence == RF_NO_FENCE;
}

void rf_cubin_patch(rf_cubin_map *map, char *cubin, const float *values) {
    for (const rf_stretch *s = map->stretches.items;
         s < map->stretches.items + map->stretches.count; s++) {
        rf_instruction *code = (rf_instruction *)(cubin + s->offset);
        bool *is_idle = map->flags.items;
        for (size_t at = 0; at < s->count; at++) {
            const size_t marker = marker_in(&code[at]);
            is_idle[at] = marker < map->constants && write_value(&code[at], values[marker]);
            if (marker < map->constants && values[marker] == 0 && at > 0)
                code[at - 1].reuse = 0;
        }
        if (s->can_shorten)
            rf_shorten_stretch(code, is_idle, s->count, s->counted_fences);
    }
}
