// The loaded model: its shape, and its weights packed from the GGUF as it opens.
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attention.h"
#include "matrix.h"
#include "pool.h"

enum { MAX_WIDTH = 4096, MAX_VOCABULARY = 1 << 18, MAX_TOKENS = 128, MAX_OUTPUTS = 16, HUGE_PAGE = 2 << 20 };

// A layer's tensors, in the order in which Python gives their offsets.
enum { ATTENTION_NORM, FEED_NORM, QUERY, KEY, VALUE, MIX, GATE, UP, DOWN, TENSORS };

typedef struct {
    int32_t layers, width, hidden, vocabulary;
    float epsilon, rope_base, attention_scale, embedding_scale, residual_scale, logit_scale;
} Shape;

typedef struct {
    float norms[2][MAX_WIDTH];
    Matrix matrices[TENSORS];
} Layer;

typedef struct {
    Pool pool;
    Shape shape;
    int file;
    atomic_bool unreadable;
    int64_t embedding_offset;  // its rows stay in the file, and are read as they are needed
    float final_norm[MAX_WIDTH];
    Layer *layers;
    Matrix head;  // the embedding again, coarsely
    uint8_t *arena;
    size_t arena_bytes;
    struct Pass *pass;
} Model;

static void read_at(Model *model, void *to, size_t bytes, int64_t offset) {
    if (pread(model->file, to, bytes, offset) != (ssize_t)bytes) {
        memset(to, 0, bytes);
        model->unreadable = true;
    }
}

static void read_embedding(Model *model, int token, float *to) {
    int groups = model->shape.width / GROUP;
    Stored row[MAX_WIDTH / GROUP];
    read_at(model, row, groups * sizeof(Stored), model->embedding_offset + (int64_t)token * groups * sizeof(Stored));
    for (int group = 0; group < groups; group++)
        for (int i = 0; i < GROUP; i++) to[group * GROUP + i] = from_half(row[group].scale) * row[group].values[i];
}

enum { PACK_ROWS = 32 };

typedef struct {
    Model *model;
    Matrix matrix;
    int64_t offset;
    int bits;
} Packing;

static void pack_task(void *shared, int index, int thread) {
    Packing *job = shared;
    int groups = job->matrix.groups;
    Stored rows[PACK_ROWS * groups];
    read_at(job->model, rows, sizeof rows, job->offset + (int64_t)index * sizeof rows);
    for (int row = 0; row < PACK_ROWS; row += 8) {
        uint8_t *tile = job->matrix.tiles + (size_t)(index * PACK_ROWS + row) / LANES * groups * tile_bytes(job->bits);
        for (const Stored *from = rows + row * groups; from < rows + (row + 1) * groups; from++) {
            if (job->bits == BODY_BITS) pack_rows(from, groups, BODY_BITS, tile, row % LANES);
            else pack_rows(from, groups, HEAD_BITS, tile, row % LANES);
            tile += tile_bytes(job->bits);
        }
    }
}

static size_t packed_bytes(int rows, int columns, int bits) {
    return (size_t)(rows / LANES) * (columns / GROUP) * tile_bytes(bits);
}

// Packs a matrix at *place, and moves that on.
static Matrix pack(Model *model, uint8_t **place, int64_t offset, int rows, int columns, int bits) {
    Packing job = {model, {*place, columns / GROUP}, offset, bits};
    pool_run(&model->pool, pack_task, &job, rows / PACK_ROWS);
    *place += packed_bytes(rows, columns, bits);
    return job.matrix;
}

// `offsets` has the embedding's, the final norm's, and then TENSORS for each layer.
static bool load_weights(Model *model, const int64_t *offsets) {
    Shape shape = model->shape;
    int width = shape.width, narrow = width / QUERIES;
    int rows[] = {[QUERY] = width, narrow, narrow, width, shape.hidden, shape.hidden, width};
    model->arena_bytes = packed_bytes(shape.vocabulary, width, HEAD_BITS) + HUGE_PAGE;
    model->arena_bytes += shape.layers * packed_bytes(2 * width + 2 * narrow + 3 * shape.hidden, width, BODY_BITS);
    model->arena = mmap(NULL, model->arena_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    model->layers = calloc(shape.layers, sizeof(Layer));
    if (model->arena == MAP_FAILED || !model->layers) return false;
#ifdef MADV_HUGEPAGE
    madvise(model->arena, model->arena_bytes, MADV_HUGEPAGE);
#endif
    uint8_t *place = model->arena + -(uintptr_t)model->arena % HUGE_PAGE;
    model->embedding_offset = *offsets++;
    read_at(model, model->final_norm, width * sizeof(float), *offsets++);
    for (Layer *layer = model->layers; layer < model->layers + shape.layers; layer++) {
        for (int norm = 0; norm < QUERY; norm++) read_at(model, layer->norms[norm], width * sizeof(float), *offsets++);
        for (int kind = QUERY; kind < TENSORS; kind++)
            layer->matrices[kind] = pack(model, &place, *offsets++, rows[kind], kind == DOWN ? shape.hidden : width, BODY_BITS);
    }
    model->head = pack(model, &place, model->embedding_offset, shape.vocabulary, width, HEAD_BITS);
    return !model->unreadable;
}
