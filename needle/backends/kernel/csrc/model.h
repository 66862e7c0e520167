// The loaded model: its shape, and its weights packed from the GGUF as it opens.
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attention.h"
#include "head.h"
#include "matrix.h"
#include "pool.h"

enum { MAX_VOCABULARY = 1 << 18, MAX_TOKENS = 128, MAX_OUTPUTS = 16, HUGE_PAGE = 2 << 20 };

// A layer's tensors, in the order in which Python gives their offsets.
enum { ATTENTION_NORM, FEED_NORM, QUERY, KEY, VALUE, MIX, GATE, UP, DOWN, TENSORS };

typedef struct {
    int32_t layers, width, hidden, vocabulary, body_type, embedding_type;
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
    uint8_t *head;  // the embedding again, coarsely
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
    const Shape *shape = &model->shape;
    Half row[stored_bytes(shape->embedding_type, shape->width) / sizeof(Half)];
    read_at(model, row, sizeof row, model->embedding_offset + (int64_t)token * sizeof row);
    expand(shape->embedding_type, row, shape->width, to);
}

static int body_bits(const Shape *shape) { return shape->body_type == Q5_0 ? 5 : 6; }

enum { PACK_ROWS = 32 };

typedef struct {
    Model *model;
    Matrix matrix;
    int64_t offset;
} Packing;

static void pack_task(void *shared, int index, int thread) {
    Packing *job = shared;
    int groups = job->matrix.groups, type = job->model->shape.body_type, bits = body_bits(&job->model->shape);
    Half rows[PACK_ROWS][stored_bytes(type, groups * GROUP) / sizeof(Half)];
    Levels levels[8 * groups];
    read_at(job->model, rows, sizeof rows, job->offset + (int64_t)index * sizeof rows);
    for (int row = 0; row < PACK_ROWS; row += 8) {
        for (int i = 0; i < 8; i++) find_levels(type, rows[row + i], groups, levels + i * groups);
        uint8_t *tile = first_tile(job->matrix, bits, index * PACK_ROWS + row);
        for (const Levels *from = levels; from < levels + groups; from++, tile += TILES * tile_bytes(bits)) {
            if (bits == 5) pack_rows(from, groups, 5, tile, row % LANES);
            else pack_rows(from, groups, 6, tile, row % LANES);
        }
    }
}

static void pack_head_task(void *shared, int block, int thread) {
    Model *model = shared;
    int type = model->shape.embedding_type, width = model->shape.width;
    Half rows[BLOCK_TOKENS][stored_bytes(type, width) / sizeof(Half)];
    read_at(model, rows, sizeof rows, model->embedding_offset + (int64_t)block * sizeof rows);
    for (int token = 0; token < BLOCK_TOKENS; token++) {
        float row[MAX_WIDTH];
        expand(type, rows[token], width, row);
        pack_signs(row, width, token, model->head + block * block_bytes(width));
    }
}

static size_t packed_bytes(const Shape *shape, int rows, int columns) {
    return (size_t)(rows / LANES) * (columns / GROUP) * tile_bytes(body_bits(shape));
}

// Packs a matrix at *place, and moves that on.
static Matrix pack(Model *model, uint8_t **place, int64_t offset, int rows, int columns) {
    Packing job = {model, {*place, columns / GROUP}, offset};
    pool_run(&model->pool, pack_task, &job, rows / PACK_ROWS);
    *place += packed_bytes(&model->shape, rows, columns);
    return job.matrix;
}

// `offsets` has the embedding's, the final norm's, and then TENSORS for each layer.
static bool load_weights(Model *model, const int64_t *offsets) {
    Shape shape = model->shape;
    int width = shape.width, narrow = width / QUERIES, blocks = shape.vocabulary / BLOCK_TOKENS;
    int rows[] = {[QUERY] = width, narrow, narrow, width, shape.hidden, shape.hidden, width};
    model->arena_bytes = blocks * block_bytes(width) + HUGE_PAGE;
    model->arena_bytes += shape.layers * packed_bytes(&shape, 2 * width + 2 * narrow + 3 * shape.hidden, width);
    model->arena = mmap(NULL, model->arena_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    model->layers = calloc(shape.layers, sizeof(Layer));
    if (model->arena == MAP_FAILED || !model->layers) return false;
    uint8_t *place = model->arena + -(uintptr_t)model->arena % HUGE_PAGE;
#ifdef MADV_HUGEPAGE
    madvise(place, model->arena_bytes - HUGE_PAGE, MADV_HUGEPAGE);
#endif
    model->embedding_offset = *offsets++;
    read_at(model, model->final_norm, width * sizeof(float), *offsets++);
    for (Layer *layer = model->layers; layer < model->layers + shape.layers; layer++) {
        for (int norm = 0; norm < QUERY; norm++) read_at(model, layer->norms[norm], width * sizeof(float), *offsets++);
        for (int kind = QUERY; kind < TENSORS; kind++)
            layer->matrices[kind] = pack(model, &place, *offsets++, rows[kind], kind == DOWN ? shape.hidden : width);
    }
    model->head = place;
    pool_run(&model->pool, pack_head_task, model, blocks);
    return !model->unreadable;
}
